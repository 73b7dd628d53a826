include("${PROJECT_SOURCE_DIR}/cmake/PhasmLanguages.cmake")
phasm_try_language(CXX has_cxx)
if(NOT has_cxx)
    return()
endif()

foreach(figure figure1 figure2)
    phasm_add_example(${figure} ${figure}.cpp)
    phasm_use_cxx(example_${figure} 11)
endforeach()
# The second needs Python for its model, and is run by tests/torch.
phasm_test_example(figure1 CALLS 4000 STEPS 20000 MAX_ERROR 1e-2 MAX_FALLBACKS 0.02)
