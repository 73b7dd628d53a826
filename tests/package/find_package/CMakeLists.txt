# A user's project that takes an installed phasm.
cmake_minimum_required(VERSION 3.20)
project(user C)

find_package(phasm ${VERSION} REQUIRED)

add_executable(program ../program.c)
target_link_libraries(program PRIVATE phasm::phasm m)
