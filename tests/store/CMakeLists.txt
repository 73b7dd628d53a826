add_library(phasm_store_fixture STATIC fixture.c ../support/sandbox.c)
phasm_configure_target(phasm_store_fixture)
target_include_directories(phasm_store_fixture PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(phasm_store_fixture PUBLIC phasm_store phasm_engine "${PHASM_CMOCKA_LIBRARY}")

foreach(name shards folder models summaries corruption golden)
    phasm_add_test(${name} LINK phasm_store_fixture)
endforeach()
target_compile_definitions(test_store_golden PRIVATE GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden")
target_link_options(test_store_shards PRIVATE "LINKER:--wrap=statvfs")

phasm_add_test(writers LINK phasm_store_fixture LABELS threads)
target_link_options(test_store_writers PRIVATE "LINKER:--wrap=link")

add_executable(test_store_tool tool.c)
phasm_configure_target(test_store_tool)
target_link_libraries(test_store_tool PRIVATE phasm_store_fixture)
phasm_add_python_test(python test_store_tool)
