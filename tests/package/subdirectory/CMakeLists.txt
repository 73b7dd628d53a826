# A user's project that holds a copy of phasm, has no build type, and checks that its own settings
# are the same afterwards.
cmake_minimum_required(VERSION 3.20)
project(user C)

string(APPEND CMAKE_C_FLAGS " -Ofast")
get_cmake_property(names VARIABLES)
list(FILTER names INCLUDE REGEX "^CMAKE_")
list(APPEND names BUILD_SHARED_LIBS BUILD_TESTING CMAKE_C_STANDARD CMAKE_EXPORT_COMPILE_COMMANDS
    CMAKE_INSTALL_RPATH_USE_LINK_PATH CMAKE_MODULE_PATH CMAKE_POSITION_INDEPENDENT_CODE
    CPACK_GENERATOR)
foreach(name IN LISTS names)
    set(before_${name} "${${name}}")
endforeach()

add_subdirectory("${SOURCE}" phasm EXCLUDE_FROM_ALL)

foreach(name IN LISTS names)
    if(NOT "${${name}}" STREQUAL "${before_${name}}")
        message(SEND_ERROR "phasm changed ${name} from '${before_${name}}' to '${${name}}'")
    endif()
endforeach()

add_executable(program ../program.c)
target_link_libraries(program PRIVATE phasm::phasm m)
