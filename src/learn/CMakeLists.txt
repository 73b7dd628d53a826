phasm_add_part(fit fit.c USES backend base)
phasm_add_part(learn 
    accuracy.c adapters.c calibrate.c cautions.c decoys.c examiner.c features.c findings.c guard.c search.c split.c train.c tune.c
    USES fit script engine store optics base)
