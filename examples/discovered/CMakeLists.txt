# The command must run as this is built, and libclang is not built for sanitizers.
if(NOT TARGET phasm_source OR PHASM_SANITIZE)
    return()
endif()

set(legacy legacy/air.c legacy/drag.c legacy/flight.c)
set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/fly_wrapper.c")
add_custom_command(OUTPUT "${wrapper}"
    COMMAND phasm_cli discover fly ${legacy} --emit-c "${wrapper}"
    DEPENDS phasm_cli phasm_source ${legacy} legacy/flight.h
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)

phasm_add_example(discovered discovered.c ${legacy} "${wrapper}")
target_link_options(example_discovered PRIVATE -Wl,--wrap=fly)
phasm_test_example(discovered CALLS 8000 STEPS 1500 MAX_ERROR 5e-3 MAX_FALLBACKS 0.03)
