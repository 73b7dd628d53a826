# A folder includes only the folders listed before it.
foreach(folder base optics store engine backend runtime learn cli)
    add_subdirectory(${folder})
endforeach()
