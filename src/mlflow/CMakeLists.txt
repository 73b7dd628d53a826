phasm_add_part(mlflow artifacts.c calls.c client.c registry.c run_data.c settings.c tracking.c
    USES store optics base)

option(PHASM_WITH_CURL "Let the command push to MLflow and pull from it, if libcurl is found" ON)
if(PHASM_WITH_CURL)
    find_package(CURL 7.66 QUIET)
    if(NOT CURL_FOUND)
        message(STATUS "No libcurl 7.66 or later: to push and pull, install libcurl4-openssl-dev")
        return()
    endif()
    phasm_add_plugin(curl http_curl.c LINK phasm_base CURL::libcurl)
endif()
