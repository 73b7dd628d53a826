# A folder includes only the folders listed before it.
foreach(folder base optics store engine backend script answer explore runtime team learn report
    tables mlflow discover agent predict cli)
    add_subdirectory(${folder})
endforeach()
