/* Takes in a user's PyTorch file, for a program that names one and for `phasm import`. Errors start
 * with the file's name. */
#ifndef PHASM_ANSWER_ADOPT_H
#define PHASM_ANSWER_ADOPT_H

#include "backend/module.h"
#include "store/model.h"

/* Reads and identifies the file, without libtorch. What `stated` leaves open is as the file states
 * it. Release the result even after a failure. */
bool adopt_read(const char *path, const phasm_convention *stated, struct model_module *module,
                struct error *error);

/* The module has its probes. It lasts as long as its arguments. */
struct module_request adopt_request(const struct model_module *module, const struct codec *codec,
                                    struct backend_place place);

/* Loads the module, which has its probes, and notes its convention. It must give its stored answers
 * to them; if it has none yet, they are noted too. Null on failure. */
struct module *adopt_open(struct model_module *module, const struct codec *codec,
                          struct backend_place place, struct error *error);

/* The open module as a dense network, or null, with the reason in `why_not`. Notes which. */
phasm_network *adopt_lower(struct model_module *module, const struct module *running,
                           const struct codec *codec, struct error *why_not);

/* An unmeasured model without a network, for a model's values under this binding, which must
 * outlive it. It takes over `module`, which may be null, and gives it made-up probes. Null on
 * failure. */
struct model *adopt_unmeasured(const struct binding *binding, struct model_module *module,
                               double promise, struct error *error);

#endif
