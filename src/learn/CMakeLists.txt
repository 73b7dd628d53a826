phasm_add_part(fit fit.c USES backend base)
phasm_add_part(learn accuracy.c report.c split.c train.c USES fit engine store optics base)
