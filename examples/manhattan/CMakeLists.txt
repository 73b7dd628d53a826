phasm_add_example(manhattan manhattan.c)
phasm_test_example(manhattan CALLS 8000 STEPS 1000 MAX_ERROR 5e-4 MAX_FALLBACKS 0.02)
