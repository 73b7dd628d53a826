phasm_add_example(simple simple.c)
phasm_test_example(simple CALLS 4000 STEPS 20000 MAX_ERROR 1e-2 MAX_FALLBACKS 0.02)
