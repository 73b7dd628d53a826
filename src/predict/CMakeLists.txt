# The playbook's tools: what the machine can do, where the time goes, and what a surrogate gains.
