# Drawing inputs needs no phasm, so the training benchmark can use it too.
add_library(example_problem STATIC problem.c)
phasm_configure_target(example_problem)
target_include_directories(example_problem PUBLIC "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(example_problem PUBLIC m)

add_library(example_common STATIC example.c)
phasm_configure_target(example_common)
target_compile_definitions(example_common PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(example_common PUBLIC example_problem phasm::phasm)
