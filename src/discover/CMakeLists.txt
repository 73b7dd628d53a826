phasm_add_part(discover arena.c description.c signature.c USES optics base)
add_subdirectory(binary)
add_subdirectory(source)
