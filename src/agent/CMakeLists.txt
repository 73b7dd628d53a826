# The agent is the library that is loaded into the user's program. It has its own copy of what it
# uses of `base`, and reaches the runtime only through what libphasm exports. Its symbols are bound
# at load, since the loader's resolver must not run inside a replaced call.
phasm_add_plugin(agent start.c replace.c LINK phasm phasm_base)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(phasm_agent PROPERTIES LINK_DEPENDS "${exports}" INSTALL_RPATH "$ORIGIN/..")
target_compile_options(phasm_agent PRIVATE $<$<CONFIG:>:-O2>)
target_link_options(phasm_agent PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:-z,now)
if(NOT top_level)
    # There libphasm is built after the command, which therefore cannot wait for the agent.
    get_property(plugins GLOBAL PROPERTY PHASM_PLUGINS)
    list(REMOVE_ITEM plugins phasm_agent)
    set_property(GLOBAL PROPERTY PHASM_PLUGINS ${plugins})
endif()

# The command's side.
phasm_add_part(supervisor supervisor/program.c supervisor/signals.c USES discover base)
add_subdirectory(inspect)
