target_sources(phasm_discover PRIVATE load.c)
