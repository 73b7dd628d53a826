add_executable(bench_readers heap.c inputs.c main.c)
phasm_configure_target(bench_readers)
set_target_properties(bench_readers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(bench_readers PRIVATE phasm_readers)
