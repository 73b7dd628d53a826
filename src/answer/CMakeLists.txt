phasm_add_part(answer adopt.c evaluator.c USES backend engine store optics base)
