# A user's project that fetches phasm, with settings that would harm it if it took them over.
cmake_minimum_required(VERSION 3.20)
project(user C)

string(APPEND CMAKE_C_FLAGS " -ffast-math")
add_compile_options(-ffast-math)
add_link_options(-ffast-math)
set(CMAKE_DEBUG_POSTFIX _debug)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG "${PROJECT_BINARY_DIR}/libraries")
set(CMAKE_UNITY_BUILD ON)

include(FetchContent)
FetchContent_Declare(phasm GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(phasm)

add_executable(program ../program.c)
target_link_libraries(program PRIVATE phasm::phasm m)
