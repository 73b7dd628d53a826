# The playbook's tools: what the machine can do, where the time goes, and what a surrogate gains.
phasm_add_part(predict
    binding_cost.c forecast_json.c forecast_page.c forecast_words.c loops.c machine.c network_cost.c
    prediction.c race.c reference.c roofline.c roofline_gpu.c sample.c scenario.c topology.c
    walk_cost.c
    USES discover report learn backend engine store optics base)
# What is timed is optimised in any build, and only the loops of a peak may fuse.
set_source_files_properties(loops.c PROPERTIES
    COMPILE_OPTIONS "-O2;-ffp-contract=fast;-fno-sanitize=all")
set_source_files_properties(binding_cost.c reference.c walk_cost.c PROPERTIES COMPILE_OPTIONS -O2)
add_subdirectory(profile)
