phasm_add_part(script body.c script.c USES backend base)
