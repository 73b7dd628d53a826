/* Finds the levels of an input. */
#include "optics/levels.h"

#include <math.h>
#include <string.h>

bool input_number_read(struct input_number input, const void *row, double *value) {
    size_t parts = type_parts(input.variable->type);
    *value = row_value(row, input.variable, SIDE_IN, input.number / parts, input.number % parts);
    return isfinite(*value) && row_has(row, input.variable, SIDE_IN, input.number / parts);
}

size_t levels_place(const double *levels, size_t count, double value) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        low = levels[middle] < value ? middle + 1 : low;
        high = levels[middle] < value ? high : middle;
    }
    return low;
}

size_t levels_find(const struct binding *binding, const void *rows, size_t count,
                   struct input_number input, double *levels, size_t most) {
    const phasm_variable *variable = input.variable;
    if (!variable_has(variable, SIDE_IN) || variable->is_fixed || variable_is_category(variable)) {
        return 0;
    }
    size_t found = 0;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!input_number_read(input, (const char *)rows + i * binding->row_bytes, &value)) {
            continue;
        }
        present++;
        size_t place = levels_place(levels, found, value);
        if (place < found && levels[place] == value) {
            continue;
        }
        if (found == most) {
            return 0;
        }
        memmove(levels + place + 1, levels + place, (found++ - place) * sizeof *levels);
        levels[place] = value;
    }
    bool has_gaps = found > 1 && !(type_is_integer(variable->type) &&
                                   levels[found - 1] - levels[0] < (double)found);
    return has_gaps && present >= LEVELS_FEWEST_REPEATS * found ? found : 0;
}
