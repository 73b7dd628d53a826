phasm_add_part(fit fit.c USES backend base)
