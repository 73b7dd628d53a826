phasm_add_test(published LINK phasm_test_support)
add_dependencies(test_tables_published phasm_cli)

foreach(name arrays csv export round_trip)
    phasm_add_python_test(${name} phasm_cli)
endforeach()
if(TARGET phasm_hdf5)
    phasm_add_python_test(hdf5 phasm_cli)
endif()
