if(NOT TARGET example_refraction OR NOT TARGET example_kinetics)
    message(STATUS "phasm: the accuracy benchmark is left out; it needs the examples")
    return()
endif()

configure_file(accuracy.sh "${PHASM_BIN_DIR}/bench_accuracy" COPYONLY)
add_custom_target(bench_accuracy)
add_dependencies(bench_accuracy example_binomial example_kinetics example_refraction phasm_cli)
