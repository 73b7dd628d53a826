# Offers #include "common/timing.h".
add_library(phasm_bench_common INTERFACE)
target_include_directories(phasm_bench_common INTERFACE
    "${PROJECT_SOURCE_DIR}/bench" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(phasm_bench_common INTERFACE _GNU_SOURCE)
target_link_libraries(phasm_bench_common INTERFACE m)

# Times phasm beside each peer that is installed.
set(PHASM_PEERS_ROOT "" CACHE PATH "A conda prefix that holds onnxruntime-cpp")
add_library(phasm_bench_contest STATIC contest.c networks.c peer_phasm.c)
phasm_configure_target(phasm_bench_contest)
target_link_libraries(phasm_bench_contest PUBLIC
    phasm phasm_test_support phasm_engine phasm_bench_common)

# phasm_add_contest(<name> <source>...) makes the program bench_<name>.
function(phasm_add_contest name)
    add_executable(bench_${name} ${ARGN})
    phasm_configure_target(bench_${name})
    set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
    target_link_libraries(bench_${name} PRIVATE phasm_bench_contest)
endfunction()

# Each peer is a target of its own, so that its flags and headers reach no other. It is compiled for
# this very CPU, as phasm is not.
function(phasm_add_peer name user)
    add_library(bench_peer_${name} STATIC peer_${name}.cpp)
    phasm_configure_target(bench_peer_${name})
    # Stated, or clang-tidy would take its own default.
    set_target_properties(bench_peer_${name} PROPERTIES CXX_STANDARD 17)
    target_compile_options(bench_peer_${name} PRIVATE -O3 -march=native -DNDEBUG)
    target_link_libraries(bench_peer_${name} PRIVATE phasm_bench_common)
    string(TOUPPER ${name} upper_name)
    target_compile_definitions(${user} PUBLIC WITH_${upper_name})
    target_link_libraries(${user} PUBLIC bench_peer_${name})
endfunction()

find_path(PHASM_ONNX_RUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h HINTS "${PHASM_PEERS_ROOT}/include"
    PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(PHASM_ONNX_RUNTIME_LIBRARY onnxruntime HINTS "${PHASM_PEERS_ROOT}/lib")
if(PHASM_ONNX_RUNTIME_INCLUDE_DIR AND PHASM_ONNX_RUNTIME_LIBRARY)
    phasm_add_peer(onnx_runtime phasm_bench_contest)
    target_include_directories(bench_peer_onnx_runtime SYSTEM PRIVATE
        "${PHASM_ONNX_RUNTIME_INCLUDE_DIR}")
    target_link_libraries(bench_peer_onnx_runtime PRIVATE "${PHASM_ONNX_RUNTIME_LIBRARY}")
    # A conda prefix brings a newer C++ library than the compiler's.
    if(PHASM_PEERS_ROOT AND EXISTS "${PHASM_PEERS_ROOT}/lib/libstdc++.so")
        target_link_libraries(bench_peer_onnx_runtime PRIVATE "${PHASM_PEERS_ROOT}/lib/libstdc++.so")
    endif()
else()
    message(STATUS "phasm: the benchmarks leave out ONNX Runtime; set PHASM_PEERS_ROOT")
endif()

if(PHASM_WITH_TORCH)
    phasm_add_peer(torchscript phasm_bench_contest)
    target_link_libraries(bench_peer_torchscript PRIVATE phasm_libtorch)
else()
    message(STATUS "phasm: the benchmarks leave out TorchScript; install libtorch-dev")
endif()
