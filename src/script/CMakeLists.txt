phasm_add_part(script body.c columns.c decode.c doubts.c encode.c flat.c isos.c laws.c script.c
    USES backend store optics base)
