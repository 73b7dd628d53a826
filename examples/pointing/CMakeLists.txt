find_library(PHASM_PAL_LIBRARY starlink_pal)
if(NOT PHASM_PAL_LIBRARY)
    message(STATUS "phasm: the pointing example is left out; it needs libstarlink-pal-dev")
    return()
endif()

# Not phasm_add_example: this program must know nothing of phasm.
add_executable(example_pointing pointing.c)
phasm_configure_target(example_pointing)
target_link_libraries(example_pointing PRIVATE "${PHASM_PAL_LIBRARY}" m)
set_target_properties(example_pointing PROPERTIES
    OUTPUT_NAME pointing RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
