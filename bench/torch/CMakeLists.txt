if(NOT PHASM_WITH_TORCH)
    message(STATUS "phasm: the torch benchmark is left out; it needs libtorch")
    return()
endif()

phasm_add_contest(torch main.c)
add_dependencies(bench_torch phasm_torch)
