/* Applies and undoes a variable's isos. */
#include "optics/isos.h"

#include <math.h>

static double converted(phasm_type type, double value) {
    char bytes[sizeof(long double)];
    return type_store(type, bytes, value) ? type_load(type, bytes) : (double)NAN;
}

static double apply(const struct iso *iso, double value) {
    switch (iso->kind) {
    case ISO_TYPE:
        return converted(iso->type, value);
    case ISO_AFFINE:
        return iso->scale * value + iso->offset;
    case ISO_LOG:
        return log(value);
    case ISO_SIGNED_LOG:
        return copysign(log1p(fabs(value) / iso->scale), value);
    default:
        return value;
    }
}

static double undo(const struct iso *iso, double value) {
    switch (iso->kind) {
    case ISO_TYPE:
        return converted(iso->type, value);
    case ISO_AFFINE:
        return (value - iso->offset) / iso->scale;
    case ISO_LOG:
        return exp(value);
    case ISO_SIGNED_LOG:
        return copysign(iso->scale * expm1(fabs(value)), value);
    default:
        return value;
    }
}

/* What iso number `position` measures from: for a change, its input through the isos before it, so
 * that a change after a log is a ratio. Zero for any other iso, or an absent input. */
static double origin(const struct value_place *place, size_t position) {
    const struct iso *isos = place->variable->isos;
    const phasm_variable *input = isos[position].input;
    if (!input || place->side == SIDE_IN || !row_has(place->row, input, SIDE_IN, place->element)) {
        return 0;
    }
    double value = row_value(place->row, input, SIDE_IN, place->element, place->part);
    for (size_t i = 0; i < position; i++) {
        value = apply(&isos[i], value);
    }
    return value;
}

/* A change, and what follows it, concern the output of an INOUT alone; but an angle stays one. */
static size_t applying(const struct value_place *place) {
    size_t count = 0;
    while (count < place->variable->iso_count &&
           (place->side == SIDE_OUT || place->variable->isos[count].kind != ISO_CHANGE)) {
        count++;
    }
    return count;
}

double isos_forward(const struct value_place *place, double value) {
    for (size_t i = 0, count = applying(place); i < count; i++) {
        value = apply(&place->variable->isos[i], value) - origin(place, i);
    }
    return value;
}

double isos_backward(const struct value_place *place, double value) {
    for (size_t i = applying(place); i-- > 0;) {
        value = undo(&place->variable->isos[i], value + origin(place, i));
    }
    return value;
}
