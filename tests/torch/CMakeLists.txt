if(NOT PHASM_WITH_TORCH)
    return()
endif()

set(torch_models "${CMAKE_CURRENT_BINARY_DIR}/models")
add_test(NAME torch.models
    COMMAND "${PHASM_TEST_TORCH_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/models.py" "${torch_models}")
set_tests_properties(torch.models PROPERTIES LABELS torch TIMEOUT 300 FIXTURES_SETUP torch_models)

# As phasm_add_test, for a test that reads the files of models.py from the folder TORCH_MODELS.
function(phasm_add_torch_test name)
    phasm_add_test(${name} ${ARGN})
    target_compile_definitions(test_torch_${name} PRIVATE TORCH_MODELS="${torch_models}")
    add_dependencies(test_torch_${name} phasm_torch)
    set_property(TEST torch.${name} APPEND PROPERTY LABELS torch)
    set_property(TEST torch.${name} APPEND PROPERTY FIXTURES_REQUIRED torch_models)
endfunction()

add_library(torch_test_subject STATIC subject.c)
phasm_configure_target(torch_test_subject)
target_include_directories(torch_test_subject PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(torch_test_subject PRIVATE TORCH_MODELS="${torch_models}")
target_link_libraries(torch_test_subject PUBLIC phasm_backend "${PHASM_CMOCKA_LIBRARY}")

foreach(name module refusal lowering)
    phasm_add_torch_test(${name} LINK torch_test_subject)
endforeach()
phasm_add_torch_test(gpu_module LINK torch_test_subject LABELS gpu)
set_tests_properties(torch.gpu_module PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: no GPU")

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
    phasm_add_torch_test(host LINK torch_test_subject host_own_blas OpenMP::OpenMP_C)
endif()

# Compiling a package takes most of a minute, so it is a fixture of its own.
if(PHASM_TORCH_VERSION VERSION_GREATER_EQUAL 2.8)
    add_test(NAME torch.packages COMMAND "${PHASM_TEST_TORCH_PYTHON}" -B
        "${CMAKE_CURRENT_SOURCE_DIR}/packages.py" "${torch_models}")
    set_tests_properties(torch.packages PROPERTIES LABELS torch TIMEOUT 600
        FIXTURES_REQUIRED torch_models FIXTURES_SETUP torch_packages
        ENVIRONMENT "TORCHINDUCTOR_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/inductor")
    phasm_add_torch_test(package LINK torch_test_subject)
    set_property(TEST torch.package APPEND PROPERTY FIXTURES_REQUIRED torch_packages)
else()
    # Compiled all the same, so that the project's warnings and linters see it.
    add_library(torch_test_package OBJECT test_package.c)
    phasm_configure_target(torch_test_package)
    target_compile_definitions(torch_test_package PRIVATE TORCH_MODELS="${torch_models}")
    target_link_libraries(torch_test_package PRIVATE torch_test_subject)
endif()

add_executable(torch_program program.c)
phasm_configure_target(torch_program)
target_link_libraries(torch_program PRIVATE phasm::phasm m)

# Runs test_<name>.py under that Python, on the target <program> and the phasm command.
function(phasm_add_program_test name program)
    set(PHASM_TEST_PYTHON "${PHASM_TEST_TORCH_PYTHON}")
    phasm_add_python_test(${name} ${program} LABELS torch)
    set_property(TEST torch.${name} APPEND PROPERTY
        ENVIRONMENT "TESTED_COMMAND=$<TARGET_FILE:phasm_cli>")
endfunction()

phasm_add_program_test(builder torch_program)
phasm_add_program_test(import torch_program)
if(TARGET example_figure2)
    phasm_add_program_test(paper example_figure2)
endif()

phasm_add_test(device LINK runtime_fixture LABELS torch)
add_dependencies(test_torch_device phasm_torch)

# Runs test_<name>.py in the Python that has PyTorch: on the CPU, and as <name>_gpu on a GPU.
function(phasm_add_device_tests name)
    set(command "${PHASM_TEST_TORCH_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
    set(paths "TESTED_COMMAND=$<TARGET_FILE:phasm_cli>;TESTED_LIBRARY=$<TARGET_FILE:phasm>")
    add_test(NAME torch.${name} COMMAND ${command})
    add_test(NAME torch.${name}_gpu COMMAND ${command})
    set_tests_properties(torch.${name} PROPERTIES LABELS torch TIMEOUT 600 ENVIRONMENT "${paths}")
    set_tests_properties(torch.${name}_gpu PROPERTIES LABELS "torch;gpu" TIMEOUT 600
        ENVIRONMENT "${paths};TESTED_DEVICE=cuda" SKIP_REGULAR_EXPRESSION "Skipped: no GPU")
endfunction()

add_dependencies(gpu_tests phasm phasm_cli)
phasm_add_device_tests(tune)
# It loads libphasm into Python, which has no sanitizer's runtime.
if(NOT PHASM_SANITIZE)
    phasm_add_device_tests(export)
endif()
