phasm_add_part(fit exchange.c fit.c fit_dense.c fit_tuning.c sampler.c USES team backend base)
phasm_add_part(learn
    accuracy.c adapters.c calibrate.c cautions.c decoys.c examiner.c features.c findings.c guard.c
    contest.c inherit.c orders.c permit.c round.c search.c share_encode.c share_read.c
    shorten.c split.c train.c training_module.c training_network.c training_promise.c training_rows.c
    training_trust.c tune.c watcher.c
    USES fit answer script engine store optics base)
