# phasm_add_example(<name> <source>... [LINK <target>...]) builds the program example_<name>, with
# phasm and common/example.h. The build has it as examples/bin/<name>.
function(phasm_add_example name)
    cmake_parse_arguments(PARSE_ARGV 1 example "" "" LINK)
    add_executable(example_${name} ${example_UNPARSED_ARGUMENTS})
    phasm_configure_target(example_${name})
    target_link_libraries(example_${name} PRIVATE example_common phasm::phasm ${example_LINK})
    set_target_properties(example_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
endfunction()

# phasm_test_example(<name> CALLS <n> STEPS <n> MAX_ERROR <share> MAX_FALLBACKS <share>
#                    [TARGET <target>] [MODE explore] [ALSO <label>=<limit>...])
# adds the test examples.<name>. It runs example_<name>, or TARGET, as `program CALLS 1` in train
# mode with a budget of STEPS, then as `program 2000 2` in infer mode. That run must print
#     relative RMS error: <RMS error / standard deviation, of the worst output>
#     fallbacks: <percentage>%
# as example_main does, and the test fails if either is above its limit. Both limits are fractions.
# MODE replaces train. ALSO holds further figures that it prints to limits.
function(phasm_test_example name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "TARGET;MODE;CALLS;STEPS;MAX_ERROR;MAX_FALLBACKS" ALSO)
    if(NOT PHASM_BUILD_TESTS OR NOT PHASM_WITH_TORCH)
        return()
    endif()
    if(NOT test_TARGET)
        set(test_TARGET example_${name})
    endif()
    if(NOT test_MODE)
        set(test_MODE train)
    endif()
    add_test(NAME examples.${name} COMMAND "${CMAKE_COMMAND}"
        "-DPROGRAM=$<TARGET_FILE:${test_TARGET}>" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}-data"
        "-DALSO=${test_ALSO}" -DCALLS=${test_CALLS} -DSTEPS=${test_STEPS} -DMODE=${test_MODE}
        -DMAX_ERROR=${test_MAX_ERROR} -DMAX_FALLBACKS=${test_MAX_FALLBACKS}
        -P "${PROJECT_SOURCE_DIR}/examples/common/train_and_infer.cmake")
    set_tests_properties(examples.${name} PROPERTIES LABELS "torch;slow" TIMEOUT 300)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
