phasm_add_test(shares LINK phasm_learn phasm_store_fixture)

# The tests run under mpirun, whether or not the command may use it.
find_package(MPI REQUIRED COMPONENTS C)
add_executable(test_cluster_program program.c)
phasm_configure_target(test_cluster_program)
set_target_properties(test_cluster_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(test_cluster_program PRIVATE phasm::phasm phasm_internal MPI::MPI_C)
add_dependencies(test_cluster_program phasm_cli)

set(names job)
phasm_add_python_test(job phasm_cli)
if(PHASM_WITH_TORCH AND TARGET phasm_mpi)
    list(APPEND names training)
    phasm_add_python_test(training phasm_cli LABELS torch)
endif()
list(TRANSFORM names PREPEND cluster.)
set_property(TEST ${names} APPEND PROPERTY ENVIRONMENT "TESTED_LAUNCHER=${MPIEXEC_EXECUTABLE}")
