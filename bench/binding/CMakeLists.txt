add_executable(bench_binding capture.c functions.c main.c original.c structs.c)
phasm_configure_target(bench_binding)
set_target_properties(bench_binding PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(bench_binding PRIVATE phasm phasm_test_support phasm_bench_common)
