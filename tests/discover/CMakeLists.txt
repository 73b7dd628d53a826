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
if(NOT PHASM_SANITIZE AND TARGET phasm_source)
    list(APPEND names corpus)
endif()
foreach(name IN LISTS names)
    phasm_add_python_test(${name} phasm_cli)
    set_property(TEST discover.${name} APPEND PROPERTY ENVIRONMENT "CC=${CMAKE_C_COMPILER}"
        "PHASM_LIBRARY=$<TARGET_FILE:phasm>" "REPLAY_LIBRARIES=${libraries}")
endforeach()
