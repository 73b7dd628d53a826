add_executable(phasm_cli
    background.c commands.c completion.c console.c console_input.c console_text.c console_train.c
    delivery.c description_text.c discover.c export.c export_model.c history.c import.c
    import_model.c info.c info_json.c info_text.c main.c manual.c messages.c options.c output.c
    predict.c profile.c pull.c push.c remote.c report.c roofline.c run.c survey.c trace.c tracing.c
    train.c use.c)
phasm_configure_target(phasm_cli)
set_target_properties(phasm_cli PROPERTIES
    OUTPUT_NAME phasm RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
target_compile_options(phasm_cli PRIVATE -fno-fast-math)
target_link_libraries(phasm_cli PRIVATE phasm_mlflow phasm_tables phasm_predict phasm_report
    phasm_learn phasm_supervisor phasm_console_client phasm_discover phasm_profile)
if(PHASM_WITH_TORCH)
    add_dependencies(phasm_cli phasm_torch)
endif()
get_property(plugins GLOBAL PROPERTY PHASM_PLUGINS)
foreach(plugin IN LISTS plugins)
    add_dependencies(phasm_cli ${plugin})
endforeach()
install(TARGETS phasm_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")

set(share "${CMAKE_INSTALL_DATAROOTDIR}")
install(FILES shells/bash.sh DESTINATION "${share}/bash-completion/completions" RENAME phasm)
install(FILES shells/zsh.zsh DESTINATION "${share}/zsh/site-functions" RENAME _phasm)
install(FILES shells/fish.fish DESTINATION "${share}/fish/vendor_completions.d" RENAME phasm.fish)

# The command writes its own manual page, so it must run here. One with a sanitizer may not start.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No manual page: to cross-compile one, set CMAKE_CROSSCOMPILING_EMULATOR")
elseif(NOT PHASM_SANITIZE)
    set(page "${CMAKE_CURRENT_BINARY_DIR}/phasm.1")
    add_custom_command(TARGET phasm_cli POST_BUILD
        COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:phasm_cli>" --man-page > "${page}"
        VERBATIM)
    install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
