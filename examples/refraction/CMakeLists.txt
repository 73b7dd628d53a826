find_library(PHASM_PAL_LIBRARY starlink_pal)
if(NOT PHASM_PAL_LIBRARY)
    message(STATUS "phasm: the refraction example is left out; it needs libstarlink-pal-dev")
    return()
endif()

phasm_add_example(refraction refraction.c sky.c LINK "${PHASM_PAL_LIBRARY}")
phasm_test_example(refraction CALLS 20000 STEPS 2000 MAX_ERROR 3e-3 MAX_FALLBACKS 0.02)
phasm_test_example(refraction_explored TARGET example_refraction MODE explore
    CALLS 1 STEPS 3000 MAX_ERROR 3e-3 MAX_FALLBACKS 0.05)
