# Each stand-in is a plugin file in a folder named for what is odd about it.
set(stand_ins "${CMAKE_CURRENT_BINARY_DIR}/stand_ins")
phasm_add_test(load LINK phasm_backend LABELS threads)
target_compile_definitions(test_backend_load PRIVATE STAND_INS="${stand_ins}")
# Away from the real plugin.
set_target_properties(test_backend_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${stand_ins}/bin")
foreach(kind rude later short unrelated)
    add_library(stand_in_${kind} MODULE stand_in.c)
    phasm_configure_target(stand_in_${kind})
    string(TOUPPER ${kind} upper_kind)
    target_compile_definitions(stand_in_${kind} PRIVATE ${upper_kind})
    target_include_directories(stand_in_${kind} PRIVATE "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(stand_in_${kind} PRIVATE m)
    set_target_properties(stand_in_${kind} PROPERTIES
        OUTPUT_NAME phasm_torch LIBRARY_OUTPUT_DIRECTORY "${stand_ins}/${kind}")
    add_dependencies(test_backend_load stand_in_${kind})
endforeach()

if(NOT PHASM_WITH_TORCH)
    return()
endif()

add_library(backend_test_tools STATIC samples.c)
phasm_configure_target(backend_test_tools)
target_include_directories(backend_test_tools PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(backend_test_tools PUBLIC phasm_fit phasm_engine "${PHASM_CMOCKA_LIBRARY}")
add_dependencies(backend_test_tools phasm_torch)

foreach(name model trainer fit host)
    phasm_add_test(${name} LINK backend_test_tools LABELS torch)
endforeach()
phasm_add_test(gpu LINK backend_test_tools LABELS torch gpu)
set_tests_properties(backend.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: no GPU")

add_test(NAME backend.exports
    COMMAND "${CMAKE_NM}" --dynamic --defined-only "$<TARGET_FILE:phasm_torch>")
set_tests_properties(backend.exports PROPERTIES
    LABELS torch PASS_REGULAR_EXPRESSION "^[0-9a-f]+ T phasm_backend_entry\n$")
