target_sources(phasm_discover PRIVATE load.c)
if(NOT TARGET phasm_tracer)
    return()
endif()

phasm_add_plugin(trace attribute.c coverage.c descriptor.c events.c extents.c files.c
    impurities.c outcome.c partition.c paths.c places.c records.c session.c
    statics.c tally.c walk.c ../source/library_facts.c LINK phasm_binary)
target_compile_options(phasm_trace PRIVATE $<$<CONFIG:>:-O2>)
add_dependencies(phasm_trace phasm_tracer)
