phasm_add_python_test(command phasm_cli)
if(PHASM_WITH_TORCH)
    phasm_add_python_test(training phasm_cli LABELS torch)
endif()
