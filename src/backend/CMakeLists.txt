phasm_add_part(backend load.c model.c process.c USES base)
