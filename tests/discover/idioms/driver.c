/* Calls the idioms whose shapes vary, with arrays that have no element to spare. */
#include "../corpus/driving.h"
#include "idioms.h"

/* The analysis is not shown this one. */
double parity_of(double x) {
    return x;
}

static double **rows(int count, int length) {
    double *made[6];
    for (int i = 0; i < count; i++) {
        made[i] = reals(length);
    }
    return block(made, (size_t)count * sizeof *made);
}

static struct link *links(int count) {
    return count ? NEW(struct link, real(), real(), links(count - 1)) : NULL;
}

static struct cell *cells(int count) {
    static struct cell made[6];
    for (int i = 0; i < count; i++) {
        made[i].kind = form(3);
        made[i].depth = real();
        made[i].width = (float)real();
        made[i].out = real();
    }
    return block(made, (size_t)count * sizeof *made);
}

/* clang-format off */
#define CASES(X) \
    X((void), counts_down, (size_t)n, reals(n), reals(n)) \
    X((void), running_sum, n, reals(n), reals(n)) \
    X((void), from_one, n, reals(n + 1), reals(n + 1)) \
    X((void), translated_from_fortran, NEW(int, n), reals(n), reals(n)) \
    X((void), leaves_early, n - 1, reals(n), reals(n)) \
    X((void), flat_product, 7 - n, n, reals((7 - n) * n), reals(n), reals(7 - n)) \
    X((void), leading_dimension, 7 - n, n, reals((n - 1) * (7 - n / 2) + 7 - n), 7 - n / 2) \
    X(keep, with_increment, n, reals((n - 1) * (1 + n % 3) + 1), 1 + n % 3) \
    X((void), coordinates, n, reals(3 * n), reals(n)) \
    X((void), takes_turns, n, reals(2 * n)) \
    X(keep, variable_rows, n, 7 - n, (void *)reals(n * (7 - n))) \
    X(keep, row_pointers, n, 7 - n, rows(n, 7 - n)) \
    X(keep, bisects, n, reals(n), reals(n), real()) \
    X(keep, guarded_by_length, n, reals(n)) \
    X((void), flattens, real(), (void *)reals(40)) \
    X(keep, user_data, real(), NEW(struct rates, real(), real(), 1)) \
    X(keep, members_as_array, NEW(struct rates, real(), real(), 1)) \
    X((void), fills_list, links(n - 1)) \
    X(keep, recursive_list, links(n - 1)) \
    X(keep, second_link, links(2)) \
    X((void), tagged_elements, n, cells(n))
/* clang-format on */

CASES(DEFINE)

int main(int count, char **words) {
    static const struct driven cases[] = {CASES(LIST){0}};
    return drive(cases, NULL, count, words);
}
