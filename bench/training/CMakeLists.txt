find_library(PHASM_PAL_LIBRARY starlink_pal)
find_library(PHASM_CVODE_LIBRARY sundials_cvode)
if(NOT PHASM_WITH_TORCH OR NOT PHASM_PAL_LIBRARY OR NOT PHASM_CVODE_LIBRARY)
    message(STATUS "phasm: the training benchmark is left out; it needs libtorch, PAL and SUNDIALS")
    return()
endif()

set(examples "${PROJECT_SOURCE_DIR}/examples")
add_library(bench_problems STATIC "${examples}/common/problem.c"
    "${examples}/binomial/pricer.c" "${examples}/kinetics/robertson.c" "${examples}/refraction/sky.c")
phasm_configure_target(bench_problems)
target_include_directories(bench_problems PUBLIC "${examples}")
target_link_libraries(bench_problems PUBLIC "${PHASM_PAL_LIBRARY}" "${PHASM_CVODE_LIBRARY}" m)

add_executable(bench_training main.c table.c)
phasm_configure_target(bench_training)
set_target_properties(bench_training PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(bench_training PRIVATE phasm_fit bench_problems)
add_dependencies(bench_training phasm_torch)
