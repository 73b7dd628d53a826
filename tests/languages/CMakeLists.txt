include("${PROJECT_SOURCE_DIR}/cmake/PhasmLanguages.cmake")

phasm_add_test(macros LINK phasm_test_support)

phasm_try_language(CXX has_cxx)
if(has_cxx)
    configure_file(test_macros.c test_macros.cpp COPYONLY)
    phasm_add_test(macros_in_cpp SOURCES "${CMAKE_CURRENT_BINARY_DIR}/test_macros.cpp"
        LINK phasm_test_support)
    phasm_add_test(cpp_call SOURCES test_cpp_call.cpp LINK phasm_test_support LABELS threads)
    phasm_add_test(cpp_batch SOURCES test_cpp_batch.cpp LINK phasm_test_support)
    phasm_add_test(cpp_optics SOURCES test_cpp_optics.cpp LINK phasm_test_support)
    phasm_add_test(cpp_containers SOURCES test_cpp_containers.cpp LINK phasm_test_support)
    phasm_use_cxx(test_languages_macros_in_cpp 11)
    phasm_use_cxx(test_languages_cpp_call 11)
    phasm_use_cxx(test_languages_cpp_batch 11)
    phasm_use_cxx(test_languages_cpp_optics 11)
    phasm_use_cxx(test_languages_cpp_containers 17)
endif()

phasm_try_language(Fortran has_fortran)
if(has_fortran)
    phasm_add_test(fortran SOURCES fortran_harness.f90 fortran_wrappers.f90 fortran_batches.f90
        test_fortran.f90 LINK phasm_test_support)
    phasm_use_fortran(test_languages_fortran)
    if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
        target_compile_options(test_languages_fortran PRIVATE -O3 -flto -fopenmp)
        target_link_options(test_languages_fortran PRIVATE -O3 -flto=1 -flto-partition=one -fopenmp)
        set_source_files_properties("${PROJECT_SOURCE_DIR}/include/phasm/phasm.f90" PROPERTIES
            COMPILE_OPTIONS "-std=f2018;-pedantic")
    endif()
endif()

if(NOT PHASM_TEST_PYTHON)
    message(STATUS "phasm: the tests of what compiles are left out; they need python3")
    return()
endif()
add_test(NAME languages.sources
    COMMAND "${PHASM_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_sources.py")

# Under both makers' compilers, whichever builds the project.
foreach(compiler gcc clang g++ clang++)
    string(REPLACE "+" "X" name ${compiler})
    string(TOUPPER PHASM_${name} variable)
    find_program(${variable} ${compiler})
    if(NOT ${variable})
        message(STATUS "phasm: the headers are not tested under ${compiler}, which is missing")
        continue()
    endif()
    set(suite C)
    if(compiler MATCHES "[+]$")
        set(suite Cpp)
    endif()
    add_test(NAME languages.${compiler}
        COMMAND "${PHASM_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_compiling.py" ${suite})
    set_tests_properties(languages.${compiler} PROPERTIES
        ENVIRONMENT "COMPILER=${${variable}}" TIMEOUT 300)
endforeach()
