/* Pointers, casts and static storage as old codes use them. The answers are as in the corpus. */
#include "idioms.h"

#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static double helper(const struct rates *rates) {
    return rates->forward;
}

/* in: t data->forward data->backward; out: return */
double user_data(double t, void *data) {
    const struct rates *rates = data;
    return t * helper(data) + rates->backward;
}

/* in: rates->forward rates->backward; out: return */
double members_as_array(const struct rates *rates) {
    const double *all = &rates->forward;
    return all[0] + all[1];
}

/* in: *x; out: return; unknown: cast */
long puns(const double *x) {
    return *(const long *)x;
}

/* in: x; out: return */
double puns_local(double x) {
    union {
        double real;
        unsigned long bits;
    } both = {x};
    both.bits &= ~1UL;
    return both.real;
}

/* in: head{next}->value; out: head{next}->result */
void fills_list(struct link *head) {
    while (head != NULL) {
        head->result = 2 * head->value;
        head = head->next;
    }
}

/* in: head{next}->value; out: return */
double recursive_list(const struct link *head) {
    return head ? head->value + recursive_list(head->next) : 0;
}

/* in: head->next->value; out: return */
double second_link(const struct link *head) {
    return head->next->value;
}

/* in: ; out: return; unknown: memory */
double walks_tree(const struct tree *tree) {
    return tree ? tree->value + walks_tree(tree->left) + walks_tree(tree->right) : 0;
}

/* in: n cells[].kind cells[].depth cells[].width; out: cells[].out
 * case: cells[].depth=1 cells[].width=2 */
void tagged_elements(int n, struct cell *cells) {
    for (int i = 0; i < n; i++) {
        if (cells[i].kind == 1) {
            cells[i].out = cells[i].depth;
        } else {
            cells[i].out = cells[i].kind == 2 ? cells[i].width : 0;
        }
    }
}

struct context {
    const double *values;
    int count;
};

static double total(struct context context) {
    double sum = 0;
    for (int i = 0; i < context.count; i++) {
        sum += context.values[i];
    }
    return sum;
}

static struct context make_context(const double *values, int count) {
    return (struct context){.count = count, .values = values};
}

/* in: n x[]; out: return; shape: x[]=n */
double through_local_struct(int n, const double *x) {
    return total(make_context(x, n));
}

/* in: n x[]; out: return; shape: x[]=n */
double through_heap(int n, const double *x) {
    struct context *context = malloc(sizeof *context);
    context->values = x;
    context->count = n;
    double sum = total(*context);
    free(context);
    return sum;
}

/* in: *a *b; out: return */
double swaps_buffers(const double *a, const double *b) {
    double sum = 0;
    while (sum < 100) {
        const double *old = a;
        sum += *a;
        a = b;
        b = old;
    }
    return sum;
}

static double gain = 2;

void set_gain(double value) {
    gain = value;
}

static double scaled(double x) {
    return gain * x;
}

static double apply(double (*function)(double), double x) {
    return function(x);
}

/* in: x gain; out: return */
double known_callback(double x) {
    return apply(scaled, x) + apply(sqrt, x);
}

/* in: which x gain; out: return */
double table_of_functions(int which, double x) {
    static double (*const functions[])(double) = {cos, scaled};
    return functions[which](x);
}

/* in: x; out: return */
double table_of_tables(double x) {
    static const double even[] = {1, 2}, odd[] = {3, 4, 5};
    static const double *tables[] = {even, odd};
    return tables[x > 0][1];
}

static void maybe_store(double *place, double x, int wanted) {
    if (wanted) {
        *place = x;
    }
}

/* in: x; out: *a */
void constant_arguments(double x, double *a, double *b) {
    maybe_store(a, x, 1);
    maybe_store(b, x, 0);
}

/* in: x; out: return; unknown: memory */
double only_tests_null(double x, const double *flag) {
    return flag ? x : -x;
}

/* in: x; out: return; impure: exit */
double asserts(double x) {
    assert(x > 0);
    return log(x);
}

/* in: x; out: return; impure: allocation; unknown: unbindable */
double *returns_allocation(double x) {
    double *made = malloc(sizeof *made);
    *made = x;
    return made;
}

static double first_of(int count, ...) {
    va_list list;
    va_start(list, count);
    double value = *va_arg(list, double *);
    va_end(list);
    return value;
}

/* in: ; out: return; unknown: memory */
double variable_arguments(double *x) {
    return first_of(1, x);
}

/* in: z; both: *w */
void half_of_complex(double complex z, double complex *w) {
    __real__ *w = creal(z);
}

/* in: name[] x; out: return; unknown: extent */
double reads_string(const char *name, double x) {
    return strcmp(name, "UTC") == 0 ? x : -x;
}

/* in: x; out: return; cache: fills_once::ready fills_once::table[] */
double fills_once(double x) {
    static int ready;
    static double table[100];
    if (!ready) {
        for (int i = 0; i < 100; i++) {
            table[i] = sin(i);
        }
        ready = 1;
    }
    return table[(int)x];
}

/* in: x; both: record::best; out: return */
double record(double x) {
    static double best;
    if (x > best) {
        best = x;
    }
    return best;
}

/* in: x; both: sums_changes::last sums_changes::sum; out: return */
double sums_changes(double x) {
    static double last, sum;
    if (x != last) {
        double old = sum;
        last = x;
        sum = old + x;
    }
    return sum;
}

static double latest;

double get_latest(void) {
    return latest;
}

/* in: x; out: latest return */
double leaves_for_getter(double x) {
    latest = 2 * x;
    return get_latest();
}

double other_reader(void) {
    return get_latest();
}

static double leaked[2] = {1, 2};

double *leak(void) {
    return leaked;
}

/* in: x leaked[]; out: return */
double table_that_escapes(double x) {
    return leaked[0] + x * leaked[1];
}

double shared_table[2] = {1, 2};

/* in: x shared_table[]; out: return */
double table_of_a_part(double x) {
    return shared_table[0] + x * shared_table[1];
}

static double tally;

static double count_in(double x) {
    tally += x;
    return x;
}

/* in: x; both: tally; out: return */
double statement_expression(double x) {
    return ({
        double twice = 2 * x;
        count_in(twice);
    });
}

struct common {
    double first[3], second[3];
};

/* in: ; out: block->first[]; unknown: cast */
void runs_into_next_member(struct common *block) {
    memset(block->first, 0, sizeof *block);
}

/* in: cell->kind x; both: cell->depth; out: return */
double reads_whatever_the_tag(struct cell *cell, double x) {
    if (cell->kind == 1) {
        cell->depth = x;
    }
    return cell->depth;
}

double parity_of(double x);

/* in: x; out: return; unknown: missing_body */
double named_like_a_builtin(double x) {
    return parity_of(x);
}

/* in: x; out: return; unknown: memory */
double compares_callback(double (*function)(double), double x) {
    return function == sin ? x : -x;
}

/* in: count; out: return; unknown: memory */
double takes_more(int count, ...) {
    va_list list;
    va_start(list, count);
    double value = count * va_arg(list, double);
    va_end(list);
    return value;
}

static double running;

double add_up(double x) {
    return running += x;
}

/* in: x; out: running return */
double restarts_sum(double x) {
    running = 0;
    return add_up(x);
}
