add_library(phasm_store_fixture STATIC fixture.c ../support/sandbox.c)
phasm_configure_target(phasm_store_fixture)
target_include_directories(phasm_store_fixture PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(phasm_store_fixture PUBLIC phasm_store phasm_engine "${PHASM_CMOCKA_LIBRARY}")

foreach(name shards folder models corruption golden)
    phasm_add_test(${name} LINK phasm_store_fixture)
endforeach()
target_compile_definitions(test_store_golden PRIVATE GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden")
target_link_options(test_store_shards PRIVATE "LINKER:--wrap=statvfs")

phasm_add_test(writers LINK phasm_store_fixture LABELS threads)
target_link_options(test_store_writers PRIVATE "LINKER:--wrap=link")

set(PHASM_TEST_PYTHON python3 CACHE STRING "A Python with NumPy and safetensors, for the tests")

# phasm_add_python_test(<name> <program> [LABELS <label>...]) runs test_<name>.py of the current
# folder, with the path of the target <program> in TESTED_PROGRAM.
function(phasm_add_python_test name program)
    cmake_parse_arguments(PARSE_ARGV 2 test "" "" LABELS)
    get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
    add_test(NAME ${folder}.${name}
        COMMAND "${PHASM_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
    set_tests_properties(${folder}.${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300
        ENVIRONMENT "TESTED_PROGRAM=$<TARGET_FILE:${program}>")
endfunction()

add_executable(test_store_tool tool.c)
phasm_configure_target(test_store_tool)
target_link_libraries(test_store_tool PRIVATE phasm_store_fixture)
phasm_add_python_test(python test_store_tool)
