if(NOT PHASM_DWARF_FOUND)
    return()
endif()
find_path(PHASM_ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(PHASM_ZYDIS_LIBRARY Zydis)
if(NOT PHASM_ZYDIS_INCLUDE_DIR OR NOT PHASM_ZYDIS_LIBRARY)
    message(STATUS "No Zydis: to replace a function of a built program, install libzydis-dev")
    return()
endif()

phasm_add_plugin(inspect assume.c bindings.c branches.c effects.c globals.c hazards.c
    instruction.c plugin.c pointers.c program.c prologue.c saved.c usage.c usage_query.c
    ../../discover/source/library_facts.c ../../discover/trace/impurities.c
    LINK phasm_binary "${PHASM_ZYDIS_LIBRARY}")
target_include_directories(phasm_inspect SYSTEM PRIVATE "${PHASM_ZYDIS_INCLUDE_DIR}")
target_compile_options(phasm_inspect PRIVATE $<$<CONFIG:>:-O2>)
