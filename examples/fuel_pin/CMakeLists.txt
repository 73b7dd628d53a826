include("${PROJECT_SOURCE_DIR}/cmake/PhasmLanguages.cmake")
phasm_try_language(Fortran has_fortran)
if(NOT has_fortran)
    return()
endif()

phasm_add_example(fuel_pin main.c core.f90 wrapper.f90 fuelt.f)
phasm_use_fortran(example_fuel_pin)
# The old routine takes another name as it is compiled, so its file stays as it is.
set_source_files_properties(fuelt.f PROPERTIES
    Fortran_PREPROCESS ON COMPILE_DEFINITIONS FUELT=FUELT_ORIGINAL)
phasm_test_example(fuel_pin CALLS 10000 STEPS 2000 MAX_ERROR 1e-3 MAX_FALLBACKS 0.02)
