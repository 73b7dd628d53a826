find_library(PHASM_GSL_LIBRARY gsl)
set(examples example_binomial example_fuel_pin example_kinetics example_refraction example_solenoid)
foreach(example IN LISTS examples)
    if(NOT TARGET ${example} OR NOT PHASM_GSL_LIBRARY)
        message(STATUS "phasm: the predict benchmark is left out; it needs the examples and GSL")
        return()
    endif()
endforeach()

add_executable(bench_predict_program program.c "${PROJECT_SOURCE_DIR}/examples/refraction/sky.c")
phasm_configure_target(bench_predict_program)
set_target_properties(bench_predict_program PROPERTIES OUTPUT_NAME program)
target_link_libraries(bench_predict_program PRIVATE phasm::phasm example_problem phasm_bench_common
    "${PHASM_PAL_LIBRARY}" "${PHASM_GSL_LIBRARY}")

configure_file(predict.py "${PHASM_BIN_DIR}/bench_predict" COPYONLY)
configure_file(gemm.py "${CMAKE_CURRENT_BINARY_DIR}/gemm.py" COPYONLY)
add_custom_target(bench_predict)
add_dependencies(bench_predict bench_predict_program ${examples} phasm_cli)
