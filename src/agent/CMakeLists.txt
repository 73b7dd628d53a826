# The agent is the library that is loaded into the user's program. It has its own copy of what it
# uses of `base`, and reaches the runtime only through what libphasm exports. Its symbols are bound
# at load, since the loader's resolver must not run inside a replaced call.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    enable_language(ASM)
    phasm_add_part(replace contact.c hook.c loader.c objects.c patch.c replace.c route.c stub.S
        ../optics/thread_local.c USES base)
else()
    phasm_add_part(replace replace_elsewhere.c USES base)
endif()
add_subdirectory(console)
phasm_add_plugin(agent start.c console/server.c
    LINK phasm_console_server phasm_replace phasm phasm_base)
set_target_properties(phasm_agent PROPERTIES INSTALL_RPATH "$ORIGIN/..")
target_compile_options(phasm_agent PRIVATE $<$<CONFIG:>:-O2>)
target_link_options(phasm_agent PRIVATE LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now)
if(NOT top_level)
    # There libphasm is built after the command, which therefore cannot wait for the agent.
    get_property(plugins GLOBAL PROPERTY PHASM_PLUGINS)
    list(REMOVE_ITEM plugins phasm_agent)
    set_property(GLOBAL PROPERTY PHASM_PLUGINS ${plugins})
endif()

# The command's side.
phasm_add_part(supervisor supervisor/plan.c supervisor/program.c supervisor/repeats.c
    supervisor/service.c supervisor/signals.c supervisor/standstill.c supervisor/targets.c
    USES discover store base)
add_subdirectory(inspect)
add_subdirectory(sampler)
