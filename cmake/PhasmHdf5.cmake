# Looks for the serial HDF5 library, and sets PHASM_HDF5_FOUND. CMake's own module may choose the MPI
# build, which Debian installs beside it.

option(PHASM_WITH_HDF5 "Let the command read and write HDF5, if that library is found" ON)
set(PHASM_HDF5_FOUND OFF)
if(NOT PHASM_WITH_HDF5)
    return()
endif()

find_path(PHASM_HDF5_INCLUDE_DIR H5pubconf.h HINTS ${HDF5_ROOT} ENV HDF5_ROOT
    PATH_SUFFIXES hdf5/serial include)
find_library(PHASM_HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR
    HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES lib)
if(PHASM_HDF5_INCLUDE_DIR AND PHASM_HDF5_LIBRARY)
    file(STRINGS "${PHASM_HDF5_INCLUDE_DIR}/H5pubconf.h" parallel REGEX "^#define H5_HAVE_PARALLEL ")
    if(NOT parallel)
        set(PHASM_HDF5_FOUND ON)
    endif()
endif()
if(NOT PHASM_HDF5_FOUND)
    message(STATUS "No serial HDF5: to export and import it, install libhdf5-dev or set HDF5_ROOT")
endif()
