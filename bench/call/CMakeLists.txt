# bench_call times phasm beside each peer that is installed.
set(PHASM_PEERS_ROOT "" CACHE PATH "A conda prefix that holds onnxruntime-cpp")
enable_language(CXX)

add_executable(bench_call main.c networks.c peer_engine.c peer_phasm.c)
phasm_configure_target(bench_call)
set_target_properties(bench_call PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(bench_call PRIVATE phasm phasm_test_support phasm_engine phasm_bench_common)

# Each peer is a target of its own, so that its flags and headers reach no other.
function(phasm_add_peer name)
    add_library(bench_peer_${name} OBJECT peer_${name}.cpp)
    phasm_configure_target(bench_peer_${name})
    target_compile_features(bench_peer_${name} PRIVATE cxx_std_17)
    target_include_directories(bench_peer_${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
    string(TOUPPER ${name} upper_name)
    target_compile_definitions(bench_call PRIVATE WITH_${upper_name})
    target_link_libraries(bench_call PRIVATE bench_peer_${name})
endfunction()

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
    phasm_add_peer(eigen)
    target_link_libraries(bench_peer_eigen PRIVATE Eigen3::Eigen)
    target_compile_options(bench_peer_eigen PRIVATE -O3 -march=native -DNDEBUG)
else()
    message(STATUS "phasm: bench_call leaves out Eigen; install libeigen3-dev")
endif()

find_path(PHASM_ONNX_RUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h HINTS "${PHASM_PEERS_ROOT}/include"
    PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(PHASM_ONNX_RUNTIME_LIBRARY onnxruntime HINTS "${PHASM_PEERS_ROOT}/lib")
if(PHASM_ONNX_RUNTIME_INCLUDE_DIR AND PHASM_ONNX_RUNTIME_LIBRARY)
    phasm_add_peer(onnx_runtime)
    target_include_directories(bench_peer_onnx_runtime SYSTEM PRIVATE
        "${PHASM_ONNX_RUNTIME_INCLUDE_DIR}")
    target_link_libraries(bench_call PRIVATE "${PHASM_ONNX_RUNTIME_LIBRARY}")
    # A conda prefix brings a newer C++ library than the compiler's.
    if(PHASM_PEERS_ROOT AND EXISTS "${PHASM_PEERS_ROOT}/lib/libstdc++.so")
        target_link_libraries(bench_call PRIVATE "${PHASM_PEERS_ROOT}/lib/libstdc++.so")
    endif()
else()
    message(STATUS "phasm: bench_call leaves out ONNX Runtime; set PHASM_PEERS_ROOT")
endif()

if(PHASM_WITH_TORCH)
    phasm_add_peer(torchscript)
    target_link_libraries(bench_peer_torchscript PUBLIC phasm_libtorch)
else()
    message(STATUS "phasm: bench_call leaves out TorchScript; install libtorch-dev")
endif()
