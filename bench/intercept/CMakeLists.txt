add_executable(bench_intercept functions.c main.c)
phasm_configure_target(bench_intercept)
set_target_properties(bench_intercept PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
set_source_files_properties(functions.c PROPERTIES COMPILE_OPTIONS -g) # for the binding
target_compile_options(bench_intercept PRIVATE -O2)
target_link_libraries(bench_intercept PRIVATE phasm phasm_test_support phasm_bench_common)
add_dependencies(bench_intercept phasm_cli)
