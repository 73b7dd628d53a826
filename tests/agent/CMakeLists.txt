if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    return()
endif()
enable_language(ASM)
phasm_add_test(stub SOURCES test_stub.c careless_caller.S LINK phasm_replace phasm)

if(NOT TARGET phasm_inspect)
    return()
endif()

add_library(agent_stand_in MODULE stand_in.c)
add_executable(agent_further further.c)
foreach(target agent_stand_in agent_further)
    phasm_configure_target(${target})
    set_target_properties(${target} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}" RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
endforeach()
target_link_libraries(agent_stand_in PRIVATE phasm phasm_internal)
target_link_libraries(agent_further PRIVATE phasm_replace phasm)
target_compile_options(agent_further PRIVATE -g -O0 -fcf-protection=none)

# An agent that is built with a sanitizer cannot be loaded into a program that is not.
foreach(name signatures control_flow libraries command further)
    phasm_add_python_test(${name} phasm_cli LABELS uninstrumented)
endforeach()

if(TARGET phasm_source)
    foreach(name refusals assumed)
        phasm_add_python_test(${name} phasm_cli LABELS uninstrumented)
    endforeach()
endif()
