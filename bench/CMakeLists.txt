enable_language(CXX)
foreach(folder common accuracy batch binding call training)
    add_subdirectory(${folder})
endforeach()
