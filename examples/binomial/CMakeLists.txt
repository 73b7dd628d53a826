phasm_add_example(binomial binomial.c pricer.c)
phasm_test_example(binomial CALLS 5000 STEPS 2000 MAX_ERROR 5e-3 MAX_FALLBACKS 0.02)
