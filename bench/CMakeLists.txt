enable_language(CXX)
foreach(folder common accuracy batch binding call cluster gpu intercept memory torch training explore discover trace replace predict profile readers)
    add_subdirectory(${folder})
endforeach()
