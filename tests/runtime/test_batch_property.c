/* A batch equals the loop of single calls, for random bindings, layouts, modes and sizes. Values
 * have few bits and weights are integers, so every kernel is exact and the two can be compared bit
 * for bit. */
#include "base/random.h"
#include "runtime/fixture.h"

#include <errno.h>

enum {
    CASES = 400,
    MOST_ROWS = 450,
    MOST_STEP = 6, /* in elements */
    LOCALS = 4,
    CELLS = LOCALS * MOST_STEP * MOST_ROWS + 8,
    LIMIT = 8,          /* of the trained range */
    WATCHED_STATES = 3, /* runs of the original at which all the memory is compared */
};

/* How the binding reaches the local "y". Each takes another path through the runtime. */
enum kind {
    KIND_DOUBLE,
    KIND_FLOAT,
    KIND_INTEGER,
    KIND_POINTER,
    KIND_PROPERTY,
    KIND_COUNT
};

static struct memory {
    double doubles[CELLS];
    float floats[CELLS];
    int integers[CELLS];
    double *pointers[CELLS];
} memory, start, after_loop;

struct trial {
    enum kind kind;
    bool own_model; /* in place of the native one */
    phasm_mode mode;
    size_t rows;
    size_t order[MOST_ROWS];
    ptrdiff_t firsts[LOCALS];
    ptrdiff_t steps[LOCALS];
};

/* What the original saw, and what came of the calls. */
static struct history {
    uint64_t hash;
    size_t runs;
    size_t counts[PHASM_FALLBACK_SWITCHED_OFF + 1];
    double score;
    int last_errno;
} history;

static size_t totals[COUNT_OF(history.counts)];
static double original_error;

static double get_value(const double *place) {
    return *place;
}

static void set_value(double *place, double value) {
    *place = value;
}

/* The network of store_model, as a model that is not native. */
static int run_own(void *context, size_t rows, const double *inputs, double *outputs,
                   double *uncertainties) {
    (void)context;
    for (size_t i = 0; i < rows; i++, inputs += 4) {
        outputs[2 * i] = -inputs[2];
        outputs[2 * i + 1] = inputs[0] - inputs[1] + inputs[3];
        uncertainties[2 * i] = uncertainties[2 * i + 1] = inputs[0] > 7.5;
    }
    return 1;
}

static void use_own_model(phasm_builder *b) {
    phasm_tolerance(phasm_find_variable(b, "y"), TEST_MODEL_TOLERANCE, 0);
    phasm_tolerance(phasm_find_variable(b, "z"), TEST_MODEL_TOLERANCE, 0);
    phasm_set_model(
        b, &(phasm_model){.inputs = 4, .outputs = 2, .has_uncertainty = 1, .run = run_own});
}

static phasm_surrogate *bind(enum kind kind, bool own_model) {
    static const char *const names[] = {"double", "float", "integer", "pointer", "property"};
    phasm_builder *b = phasm_builder_new(names[kind]);
    PHASM_LOCAL_ARRAY(b, double, "x", 2, PHASM_IN);
    if (kind == KIND_FLOAT) {
        PHASM_LOCAL_PRIMITIVE(b, float, "y", PHASM_INOUT);
    } else if (kind == KIND_INTEGER) {
        PHASM_LOCAL_PRIMITIVE(b, int, "y", PHASM_INOUT);
    } else if (kind == KIND_POINTER) {
        PHASM_PRIMITIVE(PHASM_DEREF(PHASM_LOCAL(b, double *, "y")), "y", PHASM_INOUT);
    } else if (kind == KIND_PROPERTY) {
        PHASM_PRIMITIVE(PHASM_PROPERTY(PHASM_LOCAL(b, double, "y"), get_value, set_value), "y",
                        PHASM_INOUT);
    } else {
        PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_INOUT);
    }
    PHASM_LOCAL_PRIMITIVE(b, double, "w", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    if (own_model) {
        use_own_model(b);
    }
    return phasm_finish(b);
}

/* y becomes -y, and z = x[0] - x[1] + w. The guard refuses x[0] over 7.5. */
static void store_model(enum kind kind) {
    float hidden_weights[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    phasm_layer layers[] = {
        {4, 4, PHASM_RELU, hidden_weights, (float[]){LIMIT, LIMIT, LIMIT, LIMIT}},
        {4, 2, PHASM_LINEAR, (float[]){0, 0, -1, 0, 1, -1, 0, 1}, (float[]){LIMIT, -LIMIT}}};
    phasm_layer guard = {4, 4, PHASM_LINEAR, (float[16]){1 / 15.5F}, (float[4]){0}};
    phasm_surrogate *surrogate = bind(kind, false);
    store_guarded_test_model(surrogate, &(phasm_network){2, layers}, &guard, -LIMIT, LIMIT);
    phasm_free(surrogate);
}

static void *place(const struct trial *trial, size_t local, size_t row) {
    ptrdiff_t cell = trial->firsts[local] + trial->steps[local] * (ptrdiff_t)trial->order[row];
    enum kind kind = local == 1 ? trial->kind : KIND_DOUBLE;
    return kind == KIND_FLOAT     ? (void *)&memory.floats[cell]
           : kind == KIND_INTEGER ? (void *)&memory.integers[cell]
           : kind == KIND_POINTER ? (void *)&memory.pointers[cell]
                                  : (void *)&memory.doubles[cell];
}

static void note_state(size_t row) {
    history.hash = random_mix(history.hash + row);
    for (size_t i = 0; history.runs < WATCHED_STATES && i < CELLS; i++) {
        uint64_t bits;
        memcpy(&bits, &memory.doubles[i], sizeof bits);
        history.hash = history.hash * 31 + (bits >> 32);
    }
    history.runs++;
    errno = (int)row + 1;
}

static void original(const struct trial *trial, size_t row) {
    note_state(row);
    const double *x = place(trial, 0, row);
    double sum = x[0] - x[1] + *(double *)place(trial, 2, row) + original_error;
    void *y = place(trial, 1, row);
    y = trial->kind == KIND_POINTER ? *(double **)y : y;
    if (trial->kind == KIND_FLOAT) {
        *(float *)y = 0 - *(float *)y;
    } else if (trial->kind == KIND_INTEGER) {
        *(int *)y = -*(int *)y;
    } else if (y) {
        *(double *)y = 0 - *(double *)y;
    }
    *(double *)place(trial, 3, row) = fabs(sum) <= 3 * LIMIT + 1 ? sum : 0;
}

static void draw_memory(void) {
    int rarity = (int[]){3, 40, 600, 1 << 30}[below(4)];
    for (size_t i = 0; i < CELLS; i++) {
        int value = below(2 * LIMIT - 1) - LIMIT + 1;
        start.doubles[i] =
            below(rarity) ? value : (double[]){LIMIT, 9, (double)NAN, -HUGE_VAL}[below(4)];
        start.floats[i] = (float)start.doubles[i];
        start.integers[i] = below(rarity) ? value : LIMIT + 1;
        start.pointers[i] = below(rarity) ? &memory.doubles[i] : NULL;
    }
}

/* An array of structs or a struct of arrays, either way round, and then perhaps spoilt. */
static void draw_layout(struct trial *trial) {
    static const ptrdiff_t members[LOCALS] = {0, 2, 3, 4};
    bool of_structs = below(2);
    bool backwards = below(4) == 0;
    for (ptrdiff_t i = 0; i < LOCALS; i++) {
        ptrdiff_t step = of_structs ? MOST_STEP - 1 : 1 + (i == 0) + (below(4) == 0);
        trial->firsts[i] = of_structs ? members[i] : i * MOST_STEP * MOST_ROWS;
        trial->firsts[i] += backwards ? step * (MOST_ROWS - 1) : 0;
        trial->firsts[i] += MOST_STEP;
        trial->steps[i] = backwards ? -step : step;
    }
    int spoilt = below(LOCALS);
    int other = below(LOCALS);
    int how = below(8);
    if (how == 0) {
        trial->steps[spoilt] = 0;
    } else if (how <= 2) {
        trial->steps[spoilt] = trial->steps[other];
        trial->firsts[spoilt] = trial->firsts[other] + below(2 * MOST_STEP - 1) - MOST_STEP + 1;
    }
}

static const char *draw_engine(void) {
#ifdef __x86_64__
    if (below(3) == 0 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "avx2";
    }
#endif
    return below(2) ? "native" : "portable";
}

static void draw_trial(struct trial *trial) {
    static const phasm_mode others[] = {PHASM_MODE_ORIGINAL, PHASM_MODE_CAPTURE,
                                        PHASM_MODE_VALIDATE, PHASM_MODE_SUMMARY};
    trial->kind = below(3) ? (enum kind)below(KIND_COUNT) : KIND_DOUBLE;
    trial->own_model = below(5) == 0;
    trial->mode = below(10) ? PHASM_MODE_INFER : others[below(COUNT_OF(others))];
    trial->rows = (size_t)below(below(4) ? MOST_ROWS + 1 : 12);
    int disorder = (int[]){0, 0, 0, 5, MOST_ROWS}[below(5)];
    for (size_t row = 0; row < MOST_ROWS; row++) {
        trial->order[row] = below(MOST_ROWS) < disorder ? (size_t)below(MOST_ROWS) : row;
    }
    draw_layout(trial);
    draw_memory();
    original_error = below(6) ? 0x1p-10 : 1;
    phasm_configure("PHASM_AUDIT", (const char *[]){"0", "0.002", "0.05"}[below(3)]);
    phasm_configure("PHASM_ENGINE", draw_engine());
    phasm_configure("PHASM_THREADS", (const char *[]){"1", "2", "3"}[below(3)]);
}

#define PLACES(trial, i)                                                                           \
    place(trial, 0, i), place(trial, 1, i), place(trial, 2, i), place(trial, 3, i)

static void call_singly(phasm_surrogate *surrogate, const struct trial *trial) {
    for (size_t i = 0; i < trial->rows; i++) {
        PHASM_CALL(surrogate, original(trial, i), PLACES(trial, i));
    }
}

static void call_as_batch(phasm_surrogate *surrogate, const struct trial *trial) {
    PHASM_CALL_BATCH(surrogate, i, trial->rows, original(trial, i), PLACES(trial, i));
}

/* Twice, so that the second starts from what the first left in the thread's state. */
static struct history run(const struct trial *trial,
                          void (*call)(phasm_surrogate *, const struct trial *)) {
    phasm_surrogate *surrogate = bind(trial->kind, trial->own_model);
    phasm_set_mode(surrogate, trial->mode);
    memory = start;
    history = (struct history){0};
    errno = 0;
    call(surrogate, trial);
    call(surrogate, trial);
    history.last_errno = errno;
    history.score = phasm_last_score(surrogate);
    for (size_t i = 0; i < COUNT_OF(history.counts); i++) {
        history.counts[i] = phasm_count(surrogate, (phasm_counter)i);
    }
    phasm_free(surrogate);
    return history;
}

static void compare(const struct trial *trial) {
    struct history loop = run(trial, call_singly);
    after_loop = memory;
    struct history batch = run(trial, call_as_batch);
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        assert_int_equal(batch.counts[i], loop.counts[i]);
        totals[i] += batch.counts[i];
    }
    assert_int_equal(batch.runs, loop.runs);
    assert_int_equal(batch.hash, loop.hash);
    assert_int_equal(batch.last_errno, loop.last_errno);
    assert_true(batch.score == loop.score || fabs(batch.score - loop.score) < 1e-5);
    assert_true(memcmp((char *)&memory, (char *)&after_loop, sizeof memory) == 0);
}

TEST(a_batch_equals_the_loop_of_single_calls) {
    phasm_configure("PHASM_LOG", "error");
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        store_model((enum kind)kind);
    }
    static struct trial trial;
    for (int i = 0; i < CASES; i++) {
        draw_trial(&trial);
        compare(&trial);
    }
    static const phasm_counter met[] = {PHASM_COUNT_ANSWERED,     PHASM_COUNT_CAPTURED,
                                        PHASM_COUNT_AUDITED,      PHASM_COUNT_OBSERVED,
                                        PHASM_FALLBACK_RANGE,     PHASM_FALLBACK_INPUT_NOT_FINITE,
                                        PHASM_FALLBACK_NULL,      PHASM_FALLBACK_ALIASING,
                                        PHASM_FALLBACK_UNCERTAIN, PHASM_FALLBACK_SWITCHED_OFF};
    for (size_t i = 0; i < COUNT_OF(met); i++) {
        assert_true(totals[met[i]] > 100);
    }
    assert_int_equal(totals[PHASM_FALLBACK_NO_MODEL], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {SANDBOXED(a_batch_equals_the_loop_of_single_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
