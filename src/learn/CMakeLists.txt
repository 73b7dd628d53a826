phasm_add_part(fit fit.c USES backend base)
phasm_add_part(learn 
    accuracy.c calibrate.c cautions.c decoys.c examiner.c features.c findings.c guard.c search.c split.c train.c
    USES fit engine store optics base)
