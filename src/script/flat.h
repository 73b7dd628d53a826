/* A whole model as one TorchScript module, from flat inputs to flat outputs: the real numbers of
 * the variables as they are captured, in order, without fixed variables and statuses. */
#ifndef PHASM_SCRIPT_FLAT_H
#define PHASM_SCRIPT_FLAT_H

#include "backend/module.h"
#include "script/script.h"
#include "store/model.h"

#define FLAT_CONVENTION "flat batched float64 no-uncertainty raw"

static inline bool flat_has(const phasm_variable *variable, enum side side) {
    return variable_has(variable, side) && !variable->is_fixed && !variable->is_status;
}

size_t flat_width(const struct binding *binding, enum side side);

enum flat_use {
    /* forward(x) and score(x), and answer(x), which gives the outputs, the scores, and each call's
     * fault or 0. */
    FLAT_FOR_PYTHON,
    /* A method of x, y and faults that fills in the last two, leaves y as it is where there is a
     * fault, and returns a row with the count of each fault. */
    FLAT_FOR_DEVICE
};

/* `running` is the model's module, if that gives the answers. The model must last as long as the
 * script. Fails for a model that flat values cannot serve. */
bool flat_write(struct script *script, const struct model *model, const struct module *running,
                enum flat_use use, struct error *error);

#endif
