phasm_add_example(manhattan manhattan.c)
phasm_test_example(manhattan CALLS 8000 STEPS 1500 MAX_ERROR 2e-3 MAX_FALLBACKS 0.02)
