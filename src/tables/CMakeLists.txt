phasm_add_part(tables arrays_read.c columns.c csv_read.c csv_write.c draft.c export.c hdf5_load.c
    import.c intake.c layout.c npy_arrays.c records.c stream.c values.c USES store optics base)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmHdf5.cmake")
if(PHASM_HDF5_FOUND)
    add_library(phasm_hdf5 MODULE hdf5_common.c hdf5_read.c hdf5_write.c)
    phasm_configure_target(phasm_hdf5)
    set_target_properties(phasm_hdf5 PROPERTIES
        PREFIX lib C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}")
    target_include_directories(phasm_hdf5 SYSTEM PRIVATE "${PHASM_HDF5_INCLUDE_DIR}")
    target_link_libraries(phasm_hdf5 PRIVATE phasm_tables "${PHASM_HDF5_LIBRARY}")
    phasm_keep_layout(phasm_hdf5)
    install(TARGETS phasm_hdf5 LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/phasm")
endif()
