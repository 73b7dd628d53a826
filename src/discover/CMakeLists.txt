phasm_add_part(discover arena.c description.c signature.c USES optics base)
add_subdirectory(binary)
target_sources(phasm_discover PRIVATE bind.c bind_tree.c description_json.c record_json.c
    signature_json.c verdict.c)
add_subdirectory(source)
