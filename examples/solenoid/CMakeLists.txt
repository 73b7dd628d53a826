phasm_add_example(solenoid solenoid.c tracker.c)
phasm_test_example(solenoid CALLS 30000 STEPS 3900 MAX_ERROR 5e-3 MAX_FALLBACKS 0.05)
