add_executable(phasm_cli background.c export.c export_model.c history.c import.c import_model.c
    info.c info_json.c info_text.c main.c messages.c options.c output.c pull.c push.c remote.c
    report.c roofline.c survey.c train.c use.c)
phasm_configure_target(phasm_cli)
set_target_properties(phasm_cli PROPERTIES
    OUTPUT_NAME phasm RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_compile_options(phasm_cli PRIVATE -fno-fast-math)
target_link_libraries(phasm_cli PRIVATE phasm_mlflow phasm_tables phasm_predict phasm_report phasm_learn)
target_link_libraries(phasm_cli PRIVATE phasm_supervisor)
target_sources(phasm_cli PRIVATE delivery.c discover.c)
target_link_libraries(phasm_cli PRIVATE phasm_discover)
if(PHASM_WITH_TORCH)
    add_dependencies(phasm_cli phasm_torch)
endif()
get_property(plugins GLOBAL PROPERTY PHASM_PLUGINS)
foreach(plugin IN LISTS plugins)
    add_dependencies(phasm_cli ${plugin})
endforeach()
install(TARGETS phasm_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
