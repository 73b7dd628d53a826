phasm_add_example(solenoid solenoid.c tracker.c)
phasm_test_example(solenoid CALLS 10000 STEPS 2000 MAX_ERROR 5e-3 MAX_FALLBACKS 0.02)
