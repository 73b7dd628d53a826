phasm_add_part(fit fit.c USES backend base)
phasm_add_part(learn
    accuracy.c adapters.c calibrate.c cautions.c decoys.c examiner.c features.c findings.c guard.c
    contest.c inherit.c round.c
    search.c split.c train.c training_module.c training_network.c training_promise.c training_rows.c
    training_trust.c tune.c watcher.c
    USES fit answer script engine store optics base)
