target_sources(phasm_discover PRIVATE load.c)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmClang.cmake")
if(PHASM_CLANG_FOUND)
    phasm_add_plugin(source access.c arithmetic.c box.c call.c commands.c condition.c cursors.c
        drift.c evaluate.c execute.c facts.c formula.c headers.c initial.c library.c library_facts.c
        lower_address.c lower_call.c lower_clauses.c lower_function.c lower_list.c lower_parts.c
        lower_statement.c lower_value.c memory.c node.c partition.c paths.c places.c plugin.c
        pointer.c reach.c repeat.c search.c state.c statics.c survey.c types.c units.c
        LINK phasm_discover "${PHASM_CLANG_LIBRARY}")
    target_include_directories(phasm_source SYSTEM PRIVATE "${PHASM_CLANG_INCLUDE_DIR}")
endif()
