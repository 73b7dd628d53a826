if(NOT PHASM_WITH_TORCH)
    message(STATUS "phasm: the gpu benchmark is left out; it needs libtorch")
    return()
endif()

phasm_add_contest(gpu main.c)
target_link_libraries(bench_gpu PRIVATE phasm_backend)
add_dependencies(bench_gpu phasm_torch)
