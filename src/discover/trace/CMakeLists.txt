target_sources(phasm_discover PRIVATE load.c)
if(NOT PHASM_DWARF_FOUND)
    return()
endif()

phasm_add_part(analysis attribute.c coverage.c descriptor.c events.c extents.c files.c
    impurities.c outcome.c partition.c paths.c places.c records.c statics.c tally.c walk.c
    ../source/library_facts.c USES binary)
if(TARGET phasm_tracer)
    phasm_add_plugin(trace session.c LINK phasm_analysis)
    add_dependencies(phasm_trace phasm_tracer)
endif()
