phasm_add_part(team team.c USES base)

include("${PROJECT_SOURCE_DIR}/cmake/PhasmMpi.cmake")
if(PHASM_MPI_FOUND)
    phasm_add_plugin(mpi mpi_plugin.c LINK MPI::MPI_C)
endif()
