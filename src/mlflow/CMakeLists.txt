phasm_add_part(mlflow artifacts.c calls.c client.c registry.c run_data.c tracking.c
    USES store optics base)

option(PHASM_WITH_CURL "Let the command push to MLflow and pull from it, if libcurl is found" ON)
if(PHASM_WITH_CURL)
    find_package(CURL 7.66 QUIET)
    if(NOT CURL_FOUND)
        message(STATUS "No libcurl 7.66 or later: to push and pull, install libcurl4-openssl-dev")
        return()
    endif()
    add_library(phasm_curl MODULE http_curl.c)
    phasm_configure_target(phasm_curl)
    set_target_properties(phasm_curl PROPERTIES
        PREFIX lib C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}")
    target_link_libraries(phasm_curl PRIVATE phasm_base CURL::libcurl)
    phasm_keep_layout(phasm_curl)
    install(TARGETS phasm_curl LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/phasm")
endif()
