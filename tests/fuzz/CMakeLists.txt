# For the whole folder, since clang-tidy gives a fuzz target the flags of its neighbours.
add_compile_definitions(TESTS="${PROJECT_SOURCE_DIR}/tests" LIBRARIES="${CMAKE_CURRENT_BINARY_DIR}")

if(PHASM_SANITIZE MATCHES fuzzer)
    include(targets.cmake)
    return()
endif()

add_library(phasm_readers STATIC EXCLUDE_FROM_ALL readers.c
    "${PROJECT_SOURCE_DIR}/src/cli/console_input.c")
phasm_configure_target(phasm_readers)
target_include_directories(phasm_readers PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(phasm_readers PUBLIC
    phasm_tables phasm_profile phasm_predict phasm_console_client)
if(TARGET phasm_analysis)
    target_sources(phasm_readers PRIVATE read_trace.c)
    set_source_files_properties(read_trace.c PROPERTIES COMPILE_OPTIONS -g)
    target_compile_definitions(phasm_readers PUBLIC WITH_TRACE)
    target_link_libraries(phasm_readers PUBLIC phasm_analysis)
endif()

if(PHASM_BUILD_TESTS AND NOT PHASM_SANITIZE)
    phasm_add_test(limits LINK phasm_readers phasm_test_support LABELS uninstrumented)
endif()
