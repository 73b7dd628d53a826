phasm_add_part(optics
    aliasing.c binding.c builder.c callbacks.c codec.c codec_fit.c codec_levels.c
    codec_measure.c codec_rows.c codec_values.c compare.c
    conserve.c decode.c direct.c direct_block.c series.c
    encode.c isos.c json_read.c json_tree.c json_variables.c json_write.c
    judge.c laws.c levels.c nodes.c own_model.c pairs.c plan.c print.c
    thread_local.c types.c validate.c variables.c walk.c
    USES base)
