/* The arithmetic of a variable's isos, on one real number. An angle's sine and cosine and a
 * category's one-hot are not here: they change the number of features, which is the codec's job. */
#ifndef PHASM_OPTICS_ISOS_H
#define PHASM_OPTICS_ISOS_H

#include "optics/binding.h"

/* One real number of a row. */
struct value_place {
    const void *row;
    const phasm_variable *variable;
    enum side side;
    size_t element;
    size_t part;
};

/* Neither is finite where an iso is not defined. A change reads its input from the row. */
double isos_forward(const struct value_place *place, double value);
double isos_backward(const struct value_place *place, double value);

/* The period, or 0 if the variable is not an angle. */
static inline double isos_period(const phasm_variable *variable) {
    size_t count = variable->iso_count;
    return count && variable->isos[count - 1].kind == ISO_ANGLE ? variable->isos[count - 1].scale
                                                                : 0;
}

#endif
