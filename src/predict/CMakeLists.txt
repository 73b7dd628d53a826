# The playbook's tools: what the machine can do, where the time goes, and what a surrogate gains.
phasm_add_part(predict
    loops.c machine.c race.c reference.c roofline.c roofline_gpu.c topology.c
    USES report backend engine store optics base)
# What is timed is optimised in any build, and only the loops of a peak may fuse.
set_source_files_properties(loops.c PROPERTIES
    COMPILE_OPTIONS "-O2;-ffp-contract=fast;-fno-sanitize=all")
set_source_files_properties(reference.c PROPERTIES COMPILE_OPTIONS -O2)
