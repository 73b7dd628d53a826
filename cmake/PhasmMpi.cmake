# Looks for an MPI library for C, and sets PHASM_MPI_FOUND.

option(PHASM_WITH_MPI "Let `phasm train` run on several ranks, if an MPI library is found" ON)
set(PHASM_MPI_FOUND OFF)
if(NOT PHASM_WITH_MPI)
    return()
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
    set(PHASM_MPI_FOUND ON)
else()
    message(STATUS "No MPI: to train on several ranks, install libopenmpi-dev or set MPI_C_COMPILER")
endif()
