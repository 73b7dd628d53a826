enable_language(CXX)
foreach(folder common accuracy batch binding call cluster gpu intercept torch training explore trace replace)
    add_subdirectory(${folder})
endforeach()
