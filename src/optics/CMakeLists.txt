include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PHASM_X86_64)

set(loops column_loops_portable.c)
if(PHASM_X86_64)
    list(APPEND loops column_loops_avx2.c column_loops_avx512.c)
    set_source_files_properties(column_loops_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
    set_source_files_properties(column_loops_avx512.c PROPERTIES
        COMPILE_OPTIONS "-mavx512f;-ffp-contract=off")
endif()

phasm_add_part(optics
    ${loops}
    aliasing.c binding.c builder.c callbacks.c codec.c codec_convert.c codec_fit.c codec_levels.c
    codec_measure.c codec_plain.c codec_rows.c codec_values.c compare.c
    conserve.c decode.c direct.c direct_block.c series.c
    encode.c isos.c json_read.c json_tree.c json_variables.c json_write.c
    judge.c laws.c levels.c name_table.c nodes.c own_model.c pairs.c plan.c print.c
    thread_local.c types.c validate.c variables.c walk.c
    USES base)
