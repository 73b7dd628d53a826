# For programs that use the public API. libphasm comes first on the link line, so the API is its own,
# and the parts lend only what it does not export.
add_library(phasm_test_support STATIC models.c sandbox.c)
phasm_configure_target(phasm_test_support)
target_include_directories(phasm_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(phasm_test_support PUBLIC phasm phasm_store)
