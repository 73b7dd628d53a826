if(NOT PHASM_DWARF_FOUND)
    return()
endif()

phasm_add_part(binary convention.c debug_index.c lines.c names.c open.c prototype.c
    spelling.c symbols.c types.c variables.c USES discover base)
target_include_directories(phasm_binary SYSTEM PRIVATE "${PHASM_DWARF_INCLUDE_DIR}")
target_link_libraries(phasm_binary PRIVATE "${PHASM_DW_LIBRARY}" "${PHASM_ELF_LIBRARY}")
