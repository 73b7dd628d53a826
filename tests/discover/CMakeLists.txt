phasm_add_test(signature LINK phasm_discover)

add_library(test_discover_replay STATIC replay.c)
phasm_configure_target(test_discover_replay)
target_link_libraries(test_discover_replay PRIVATE phasm_optics)
set(libraries $<TARGET_FILE:test_discover_replay> $<TARGET_FILE:phasm_optics>
    $<TARGET_FILE:phasm_base> "${PHASM_CJSON_LIBRARY}")
list(JOIN libraries ":" libraries)

# Wrappers are built as a user would, so without sanitizers.
set(names delivery)
if(NOT PHASM_SANITIZE)
    list(APPEND names wrapper)
endif()
if(NOT PHASM_SANITIZE AND TARGET phasm_trace)
    list(APPEND names trace_wrapper)
endif()
if(NOT PHASM_SANITIZE AND TARGET phasm_source)
    list(APPEND names corpus linking shapes)
endif()
if(TARGET phasm_source)
    list(APPEND names idioms sources)
endif()
foreach(name IN LISTS names)
    phasm_add_python_test(${name} phasm_cli)
    set_property(TEST discover.${name} APPEND PROPERTY ENVIRONMENT "CC=${CMAKE_C_COMPILER}"
        "PHASM_LIBRARY=$<TARGET_FILE:phasm>" "REPLAY_LIBRARIES=${libraries}")
endforeach()

if(TARGET phasm_trace)
    # Beside the command, so that it finds the plugin and the tracer as the command does.
    add_executable(test_trace_many trace_many.c "${PROJECT_SOURCE_DIR}/src/cli/tracing.c")
    phasm_configure_target(test_trace_many)
    set_target_properties(test_trace_many PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
    target_link_libraries(test_trace_many PRIVATE phasm_supervisor)
    add_dependencies(test_trace_many phasm_trace)
    phasm_add_python_test(trace_corpus phasm_cli LABELS uninstrumented)
    set_property(TEST discover.trace_corpus APPEND PROPERTY ENVIRONMENT
        "WITH_SOURCE=$<TARGET_EXISTS:phasm_source>")
    phasm_add_python_test(trace_command phasm_cli)
    phasm_add_python_test(trace_memory phasm_cli)
    phasm_add_python_test(trace_work phasm_cli LABELS uninstrumented)
endif()
