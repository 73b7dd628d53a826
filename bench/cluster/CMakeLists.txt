if(NOT TARGET example_refraction OR NOT TARGET phasm_mpi)
    message(STATUS "phasm: the cluster benchmark is left out; it needs the examples and MPI")
    return()
endif()

configure_file(cluster.sh "${PHASM_BIN_DIR}/bench_cluster" COPYONLY)
add_custom_target(bench_cluster)
add_dependencies(bench_cluster example_refraction phasm_cli)
