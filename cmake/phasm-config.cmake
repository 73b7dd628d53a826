# Read by find_package(phasm). Defines the target phasm::phasm.
include("${CMAKE_CURRENT_LIST_DIR}/phasm-targets.cmake")
