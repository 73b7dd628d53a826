# The manual's programs are built as a user would, so without sanitizers.
if(PHASM_TEST_PYTHON AND NOT PHASM_SANITIZE)
    add_test(NAME docs.manual COMMAND "${PHASM_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_docs.py")
    set_tests_properties(docs.manual PROPERTIES
        ENVIRONMENT "CC=${CMAKE_C_COMPILER};PHASM_LIBRARY=$<TARGET_FILE:phasm>")
endif()
