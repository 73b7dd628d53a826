phasm_add_part(base convention.c descriptors.c entries.c environment.c error.c files.c
    installation.c json.c json_print.c json_scan.c launch.c log.c machine.c modes.c network.c
    setting_table.c setting_values.c settings.c temporary.c text.c)
target_compile_definitions(phasm_base PRIVATE
    PHASM_LIB_TO_BIN="${PHASM_LIB_TO_BIN}" PHASM_BIN_TO_LIB="${PHASM_BIN_TO_LIB}")
