# The manual's programs are built as a user would, so without sanitizers.
if(PHASM_SANITIZE)
    return()
endif()

set(environment "CC=${CMAKE_C_COMPILER}" "PHASM_LIBRARY=$<TARGET_FILE:phasm>"
    "NUMPY_PYTHON=${PHASM_TEST_PYTHON}"
    "TORCH_PYTHON=${PHASM_TEST_TORCH_PYTHON}")

phasm_add_python_test(pages phasm_cli)
set_property(TEST docs.pages APPEND PROPERTY ENVIRONMENT ${environment})
if(PHASM_WITH_TORCH)
    phasm_add_python_test(walkthrough phasm_cli LABELS torch slow)
    set_property(TEST docs.walkthrough APPEND PROPERTY ENVIRONMENT ${environment})
endif()
