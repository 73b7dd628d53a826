phasm_add_part(tables arrays_read.c columns.c csv_read.c csv_write.c draft.c export.c hdf5_load.c
    import.c intake.c layout.c npy_arrays.c records.c stream.c values.c USES store optics base)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmHdf5.cmake")
if(PHASM_HDF5_FOUND)
    phasm_add_plugin(hdf5 hdf5_common.c hdf5_read.c hdf5_write.c
        LINK phasm_tables "${PHASM_HDF5_LIBRARY}")
    target_include_directories(phasm_hdf5 SYSTEM PRIVATE "${PHASM_HDF5_INCLUDE_DIR}")
endif()
