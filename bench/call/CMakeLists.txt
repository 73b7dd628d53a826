phasm_add_contest(call main.c peer_engine.c)

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
    phasm_add_peer(eigen bench_call)
    target_link_libraries(bench_peer_eigen PRIVATE Eigen3::Eigen)
else()
    message(STATUS "phasm: bench_call leaves out Eigen; install libeigen3-dev")
endif()
