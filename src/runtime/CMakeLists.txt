phasm_add_part(runtime
    audit.c batch.c call.c callsite.c child.c counters.c device.c explore.c explore_relay.c
    explore_stage.c job.c last_error.c loading.c observe.c once.c
    piece.c piece_commit.c piece_evaluate.c pool.c predictor.c process.c queue.c recorder.c
    surrogate.c tally.c torch_gate.c worker.c
    adapt.c orphan.c steward.c trainer.c
    control.c watch.c
    USES explore script answer backend engine store optics base)

# libphasm is shared only: it finds the phasm command and the plugin from where it lies, and its end
# of the run must follow the program's own destructors. It is never unloaded, since threads may still
# have its destructors to run.
add_library(phasm SHARED
    $<TARGET_OBJECTS:phasm_runtime> $<TARGET_OBJECTS:phasm_optics> $<TARGET_OBJECTS:phasm_base>)
add_library(phasm::phasm ALIAS phasm)
phasm_configure_target(phasm)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(phasm PROPERTIES
    LINKER_LANGUAGE C LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${PHASM_LIB_DIR}"
    VERSION ${PROJECT_VERSION} SOVERSION 0) # for good: see docs/compatibility.md
target_include_directories(phasm INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(phasm PRIVATE
    phasm_explore phasm_script phasm_answer phasm_backend phasm_engine phasm_store)
# It calls nothing of cJSON, and must not bring those names into a host that has its own.
target_link_options(phasm PRIVATE LINKER:--as-needed
    "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
