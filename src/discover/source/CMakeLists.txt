target_sources(phasm_discover PRIVATE load.c)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmClang.cmake")
if(PHASM_CLANG_FOUND)
    phasm_add_plugin(source commands.c cursors.c library_facts.c lower_address.c lower_call.c lower_list.c lower_parts.c lower_statement.c lower_value.c plugin.c search.c types.c units.c
        LINK phasm_discover "${PHASM_CLANG_LIBRARY}")
    target_include_directories(phasm_source SYSTEM PRIVATE "${PHASM_CLANG_INCLUDE_DIR}")
endif()
