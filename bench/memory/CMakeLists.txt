add_executable(bench_memory main.c)
phasm_configure_target(bench_memory)
set_target_properties(bench_memory PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(bench_memory PRIVATE phasm phasm_test_support phasm_bench_common)
