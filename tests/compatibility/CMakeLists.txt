# Each release has a folder here, with a program, its files, and a record of its names.
foreach(release 0.1.0)
    phasm_add_test(abi_${release} SOURCES ${release}/abi.c LINK phasm_test_support)

    set(program test_compatibility_program_${release})
    add_executable(${program} ${release}/program.c)
    phasm_configure_target(${program})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
    target_link_libraries(${program} PRIVATE phasm)
endforeach()

phasm_add_test(internal LINK phasm_learn phasm_store_fixture)
target_compile_definitions(test_compatibility_internal PRIVATE
    RELEASES="${CMAKE_CURRENT_SOURCE_DIR}")

phasm_add_python_test(files phasm_cli)
phasm_add_python_test(names phasm_cli LABELS uninstrumented)
phasm_add_python_test(exports phasm LABELS uninstrumented)
