/* Calls the functions of the corpus, as driving.h describes. */
#include "corpus.h"
#include "driving.h"

static double *ended_by_zero(int count) {
    double *values = reals(count + 1);
    values[count] = 0;
    return values;
}

static struct point point(void) {
    return (struct point){real(), real()};
}

static struct box *box(void) {
    return NEW(struct box, point(), point(), whole(9));
}

static struct shape *shape(void) {
    return NEW(struct shape, (enum shape_kind)form(2), {.sides = point()});
}

/* Static, so that the bits beside the fields are the same in every run. */
static struct switches *switches(void) {
    static struct switches made;
    made.doubled = whole(2) & 1;
    made.power = whole(8) & 7;
    made.base = real();
    return block(&made, sizeof made);
}

static struct layer *layers(int count) {
    return count ? NEW(struct layer, real(), real(), layers(count - 1)) : NULL;
}

static void keep_point(struct point p) {
    keep(p.x);
    keep(p.y);
}

static void keep_box(struct box b) {
    keep_point(b.low);
    keep_point(b.high);
    keep(b.label);
}

static void vary_globals(void) {
    gravity = real();
    total = real();
    thread_scale = real();
    field[0] = field[1] = field[2] = real();
    settings = (struct settings){real(), real(), real()};
    set_calibration(real());
    watch(&gravity, sizeof gravity, 0);
    watch(&total, sizeof total, 0);
    watch(&thread_scale, sizeof thread_scale, 0);
    watch(field, sizeof field, 0);
    watch(&settings, sizeof settings, 0);
}

double missing(double x) {
    return x * gravity;
}

/* clang-format off */
#define CASES(X) \
    X(keep, scalars, real(), real()) \
    X(keep, mixed_types, (signed char)(whole(200) - 100), (unsigned short)whole(60000), whole(99999), (float)real(), whole(2)) \
    X(keep, unused_parameter, real(), real()) \
    X(keep, many_parameters, real(), real(), real(), real(), real(), real(), real(), real(), real(), \
      whole(9), whole(9), whole(9), whole(9), whole(9), whole(9), whole(9)) \
    X((void), polar, real(), real(), reals(1), reals(1)) \
    X((void), accumulate, reals(1), reals(1)) \
    X(keep, by_value, point()) \
    X(keep_point, returns_pair, real()) \
    X(keep_box, returns_large, point(), real()) \
    X(keep, nested_fields, box()) \
    X((void), cell_area, NEW(struct cell, 4, {point(), point(), point(), point()}, real())) \
    X((void), through_pointers, NEW(struct zone, NEW(struct material, real(), real()), real(), reals(1))) \
    X(keep, pointer_to_pointer, NEW(double *, reals(1))) \
    X(keep, bit_fields, switches()) \
    X(keep, old_style, real(), whole(9), reals(1)) \
    X(keep, with_macros, NEW(struct point, real(), real()), real()) \
    X((void), written_then_read, real(), reals(1)) \
    X((void), written_on_one_path, real(), reals(1)) \
    X((void), written_on_both_paths, real(), reals(1)) \
    X(keep, early_return, real(), reals(1)) \
    X((void), switch_all_cases, whole(3), real(), reals(1)) \
    X((void), jumps_over, real(), reals(1), reals(1)) \
    X((void), do_while, real(), reals(1)) \
    X((void), short_circuit, real(), reals(1), NEW(int, whole(99))) \
    X((void), local_alias, box(), real()) \
    X((void), either_alias, whole(2), reals(1), reals(1)) \
    X(keep, recursive, real(), whole(5)) \
    X((void), mutually_recursive, whole(5), reals(1)) \
    X((void), across_files, NEW(struct point, real(), real()), reals(1)) \
    X((void), copies_struct, NEW(struct point, real(), real()), NEW(struct point, real(), real())) \
    X(keep, local_buffer, real()) \
    X(keep, constant_loop, reals(5)) \
    X((void), matrix_vector, (double(*)[3])reals(9), reals(3), reals(3)) \
    X(keep, variable_loop, n, reals(n)) \
    X((void), scale_in_place, n, real(), reals(n)) \
    X(keep, pointer_walk, reals(n), n) \
    X(keep, some_elements, reals(6)) \
    X((void), split_roles, reals(5)) \
    X(keep, strided, n, reals(2 * n)) \
    X(keep, flat_matrix, reals(6)) \
    X(keep, length_in_struct, NEW(struct series, n, reals(n))) \
    X(keep, array_of_structs, (struct point *)reals(2 * n), n) \
    X((void), library_memory, reals(4), reals(4), reals(4)) \
    X(keep, library_maths, real(), NEW(int, whole(99)), reals(1)) \
    X(keep, optional_input, real(), form(2) ? reals(1) : NULL) \
    X(keep, optional_output, real(), form(2) ? reals(1) : NULL) \
    X(keep, tagged_union, shape()) \
    X(keep, list_walk, layers(n - 1)) \
    X(keep, reads_global, real()) \
    X((void), updates_global, real()) \
    X(keep, global_fields, real()) \
    X((void), global_array, real()) \
    X(keep, reads_thread_local, real()) \
    X(keep, constant_table, whole(4), real()) \
    X(keep, never_written, real()) \
    X(keep, reads_file_static, real()) \
    X(keep, scratch_memory, real()) \
    X(keep, cached, whole(3) / 2.0) \
    X(keep, running_mean, real()) \
    X(keep, prints, real()) \
    X(keep, prints_in_callee, real()) \
    X(keep, draws_random, real()) \
    X(keep, reads_clock, real()) \
    X(keep, reads_environment, real()) \
    X(keep, keeps_allocation, real()) \
    X(keep, frees_allocation, real()) \
    X(keep, takes_lock, real()) \
    X(keep, may_exit, real()) \
    X(keep, calls_pointer, missing, real()) \
    X(keep, calls_missing, real()) \
    X(keep, has_assembly, real()) \
    X(keep, casts_integer, (unsigned long)reals(1)) \
    X(keep, until_sentinel, ended_by_zero(n))
/* clang-format on */

CASES(DEFINE)

int main(int count, char **words) {
    static const struct driven cases[] = {CASES(LIST){0}};
    return drive(cases, vary_globals, count, words);
}
