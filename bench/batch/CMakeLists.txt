phasm_add_contest(batch main.c peer_blocks.c peer_peak.c)
set_source_files_properties(peer_peak.c PROPERTIES
    COMPILE_OPTIONS "-O2;-march=native;-ffp-contract=fast")
