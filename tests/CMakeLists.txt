find_path(PHASM_CMOCKA_INCLUDE_DIR cmocka.h)
find_library(PHASM_CMOCKA_LIBRARY cmocka)
if(NOT PHASM_CMOCKA_INCLUDE_DIR OR NOT PHASM_CMOCKA_LIBRARY)
    message(FATAL_ERROR "The tests need cmocka: install libcmocka-dev, or run scripts/setup")
endif()
include_directories(SYSTEM "${PHASM_CMOCKA_INCLUDE_DIR}")

add_custom_target(gpu_tests) # builds those with the label "gpu"
add_custom_target(thread_tests) # and "threads"

# phasm_add_test(<name> [SOURCES <file>...] [LINK <target>...] [LABELS <label>...]) builds
# test_<name>.c of the current folder as the test <folder>.<name>. The label "torch" marks a test
# that needs the libtorch plugin; "threads" one for ThreadSanitizer; "slow" one that trains for long;
# "mlflow" one that starts that server; "uninstrumented" one that cannot run under a sanitizer.
function(phasm_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LINK;LABELS")
    get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
    set(target test_${folder}_${name})
    if(NOT test_SOURCES)
        set(test_SOURCES test_${name}.c)
    endif()
    add_executable(${target} ${test_SOURCES})
    phasm_configure_target(${target})
    # Beside the phasm command, so that a test finds the plugin as the command does.
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
    target_link_libraries(${target} PRIVATE ${test_LINK} "${PHASM_CMOCKA_LIBRARY}")
    add_test(NAME ${folder}.${name} COMMAND ${target})
    set_tests_properties(${folder}.${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300)
    if(gpu IN_LIST test_LABELS)
        add_dependencies(gpu_tests ${target})
    endif()
    if(threads IN_LIST test_LABELS)
        add_dependencies(thread_tests ${target})
    endif()
endfunction()

set(PHASM_TEST_PYTHON python3 CACHE STRING "A Python with NumPy and safetensors, for the tests")

set(PHASM_TEST_TORCH_PYTHON "" CACHE STRING
    "A Python whose PyTorch is this libtorch's, for the tests; empty for the one beside libtorch")
if(NOT PHASM_TEST_TORCH_PYTHON)
    if(NOT PHASM_TORCH_ROOT)
        set(PHASM_TEST_TORCH_PYTHON /usr/bin/python3)
    elseif(IS_DIRECTORY "${PHASM_TORCH_ROOT}")
        set(PHASM_TEST_TORCH_PYTHON "${PHASM_TORCH_ROOT}/bin/python")
    else()
        set(PHASM_TEST_TORCH_PYTHON "${PHASM_TORCH_ROOT}")
    endif()
endif()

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

set(PHASM_TESTS_LEFT_OUT "" CACHE STRING "Folders of tests not to build, such as engine;package")
foreach(folder base optics store engine backend explore runtime host faults fuzz learn report tables discover agent console predict cli compatibility languages torch cluster docs package)
    if(NOT folder IN_LIST PHASM_TESTS_LEFT_OUT)
        add_subdirectory(${folder})
    endif()
endforeach()
