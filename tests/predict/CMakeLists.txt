# Tests of the playbook's tools.
