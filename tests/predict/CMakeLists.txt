# Tests of the playbook's tools.
add_executable(test_predict_program program.c)
phasm_configure_target(test_predict_program)
set_target_properties(test_predict_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_link_libraries(test_predict_program PRIVATE phasm_test_support)

phasm_add_test(arithmetic LINK phasm_predict)
phasm_add_python_test(machine phasm_cli)
phasm_add_python_test(predict phasm_cli)
phasm_add_python_test(runs phasm_cli)
if(PHASM_WITH_TORCH)
    phasm_add_test(device LINK phasm_predict LABELS torch)
    add_dependencies(test_predict_device phasm_torch)
endif()
