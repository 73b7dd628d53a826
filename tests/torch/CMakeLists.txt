if(NOT PHASM_WITH_TORCH)
    return()
endif()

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
