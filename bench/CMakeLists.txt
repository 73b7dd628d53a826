enable_language(CXX)
foreach(folder common accuracy batch binding call gpu torch training)
    add_subdirectory(${folder})
endforeach()
