# Linked to the parts, so that it can spoil a kernel.
phasm_add_test(kernels SOURCES test_kernels.c ../support/models.c ../support/sandbox.c
    LINK phasm_runtime)
target_link_options(test_faults_kernels PRIVATE "LINKER:--wrap=block_engine_run")

# A sanitizer has its own malloc, and must be loaded before any other library.
if(PHASM_SANITIZE OR NOT PHASM_WITH_TORCH)
    return()
endif()

add_library(faults_interposer MODULE interposer.c interpose_files.c interpose_memory.c)
add_executable(faults_host host.c subjects.c)
add_executable(faults_models models.c subjects.c)
foreach(target faults_interposer faults_host faults_models)
    phasm_configure_target(${target})
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
endforeach()
target_compile_options(faults_interposer PRIVATE -U_FORTIFY_SOURCE -fno-builtin)
target_link_libraries(faults_interposer PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(faults_host PRIVATE phasm::phasm Threads::Threads m)
target_link_libraries(faults_models PRIVATE phasm_test_support)
add_dependencies(faults_host faults_interposer faults_models)

foreach(name descriptors disk kill memory sharing versions)
    phasm_add_python_test(${name} faults_host LABELS uninstrumented)
    set_tests_properties(faults.${name} PROPERTIES TIMEOUT 1500) # for FAULTS_FULL=1
    set_property(TEST faults.${name} APPEND PROPERTY ENVIRONMENT
        "TESTED_COMMAND=$<TARGET_FILE:phasm_cli>" "TESTED_LIBRARY=$<TARGET_SONAME_FILE:phasm>"
        "INTERPOSER=$<TARGET_FILE:faults_interposer>" "MODEL_MAKER=$<TARGET_FILE:faults_models>")
endforeach()
