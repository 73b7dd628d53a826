phasm_add_part(team team.c USES base)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmMpi.cmake")
if(PHASM_MPI_FOUND)
    add_library(phasm_mpi MODULE mpi_plugin.c)
    phasm_configure_target(phasm_mpi)
    set_target_properties(phasm_mpi PROPERTIES
        PREFIX lib C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PHASM_PLUGIN_DIR}")
    target_link_libraries(phasm_mpi PRIVATE phasm_internal MPI::MPI_C)
    phasm_keep_layout(phasm_mpi)
    install(TARGETS phasm_mpi LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/phasm")
endif()
