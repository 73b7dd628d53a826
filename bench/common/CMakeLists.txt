# Offers #include "common/timing.h".
add_library(phasm_bench_common INTERFACE)
target_include_directories(phasm_bench_common INTERFACE "${PROJECT_SOURCE_DIR}/bench")
target_compile_definitions(phasm_bench_common INTERFACE _GNU_SOURCE)
target_link_libraries(phasm_bench_common INTERFACE m)
