find_library(PHASM_CVODE_LIBRARY sundials_cvode)
if(NOT PHASM_CVODE_LIBRARY)
    message(STATUS "phasm: the kinetics example is left out; it needs libsundials-dev")
    return()
endif()

phasm_add_example(kinetics kinetics.c robertson.c LINK "${PHASM_CVODE_LIBRARY}")
phasm_test_example(kinetics CALLS 10000 STEPS 2000 MAX_ERROR 1.5e-2 MAX_FALLBACKS 0.05
    ALSO "steps left to CVODE=500" "negative fractions=0" "worst error in mass=1e-13")
