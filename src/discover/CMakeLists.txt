phasm_add_part(discover arena.c memo.c description.c signature.c USES optics base)
add_subdirectory(binary)
target_sources(phasm_discover PRIVATE bind.c bind_obstacles.c bind_tree.c c_text.c cautions.c
    description_json.c lengths.c merge.c merge_remarks.c overlap.c record_json.c signature_json.c verdict.c wrapper.c
    wrapper_builder.c wrapper_preface.c)
add_subdirectory(source)
add_subdirectory(tracer)
add_subdirectory(trace)
