foreach(folder common accuracy binding call training)
    add_subdirectory(${folder})
endforeach()
