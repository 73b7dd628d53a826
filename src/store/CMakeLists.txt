phasm_add_part(store captures.c checksum.c choice.c claim.c current.c folder.c ledger.c model.c
    model_parse.c model_print.c module_format.c names.c notes.c npy.c roll.c safetensors.c shard.c
    shard_format.c source.c summary.c test_vectors.c torch_file.c torch_package.c zip.c
    USES optics base)
