# The page's script and style become arrays of bytes.
foreach(kind css js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame.${kind})
    file(READ flame.${kind} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," flame_${kind} "${digits}")
endforeach()
configure_file(flame_files.c.in flame_files.c @ONLY)

phasm_add_part(profile flame.c folded.c index.c names.c perf_script.c profile.c ranking.c
    ranking_output.c read.c record.c record_own.c record_perf.c
    "${CMAKE_CURRENT_BINARY_DIR}/flame_files.c"
    USES supervisor discover report base)
if(PHASM_DWARF_FOUND)
    phasm_add_plugin(symbols symbols.c LINK phasm_binary)
endif()
