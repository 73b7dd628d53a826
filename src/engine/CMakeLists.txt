phasm_add_part(engine engine.c USES base)
