/* Makes a user's TorchScript module part of a script. */
#ifndef PHASM_SCRIPT_BODY_H
#define PHASM_SCRIPT_BODY_H

#include "backend/module.h"
#include "script/script.h"

/* Only TorchScript can be a body. The error reads on from the file's name. */
bool body_check_kind(const struct torch_file *file, struct error *error);

/* Writes through_body(x), which calls the file as `module` has it called. It takes a matrix of
 * input values, and gives one of the output values and then any doubts, in the type that the body
 * takes. The file must last as long as the script. */
void body_write(struct script *script, const struct torch_file *file, const struct module *module);

#endif
