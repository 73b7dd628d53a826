/* The batch call, where the comparison with a loop in test_batch_property.c does not reach. */
#include "runtime/fixture.h"

#include <errno.h>
#include <fenv.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROWS = 1000,
    UNWRITTEN = -9
};

static struct cell { double x, y, z; } cells[ROWS];

static void draw_cells(struct cell *own, size_t count) {
    for (size_t i = 0; i < count; i++) {
        own[i] = (struct cell){uniform(0, 1), uniform(0, 1), UNWRITTEN};
    }
    original_runs = 0;
}

static void cell_original(struct cell *cell) {
    original_runs++;
    cell->z = 3 * cell->x - 2 * cell->y + 1;
}

static void update_with(phasm_surrogate *surrogate, struct cell *own, size_t count,
                        void (*original)(struct cell *)) {
    PHASM_CALL_BATCH(surrogate, i, count, original(&own[i]), &own[i].x, &own[i].y, &own[i].z);
}

static void update(phasm_surrogate *surrogate, struct cell *own, size_t count) {
    update_with(surrogate, own, count, cell_original);
}

static void assert_done_up_to(const struct cell *own, size_t done, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_near(own[i].z, i < done ? 3 * own[i].x - 2 * own[i].y + 1 : UNWRITTEN, 1e-5);
    }
}

TEST(every_size_writes_its_rows_and_no_more) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    for (size_t count = 0; count < 300; count++) {
        draw_cells(cells, count + 1);
        update(surrogate, cells, count);
        assert_done_up_to(cells, count, count + 1);
        assert_int_equal(original_runs, 0);
    }
    PHASM_CALL_BATCH(surrogate, i, -3, fail(), &cells[i].x, &cells[i].y, &cells[i].z);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 299 * 300 / 2);
    phasm_free(surrogate);
}

TEST(a_temporary_holds_the_value_of_its_own_row) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    for (size_t count = 1; count <= ROWS; count *= 10) {
        draw_cells(cells, count);
        PHASM_CALL_BATCH(surrogate, i, count, fail(), &(double){cells[i].x}, &cells[i].y,
                         &cells[i].z);
        assert_done_up_to(cells, count, count);
    }
    phasm_free(surrogate);
}

/* The range that the original got last. */
static phasm_batch call_plainly(phasm_surrogate *surrogate, const void *const *pointers,
                                const ptrdiff_t *strides, size_t count) {
    phasm_batch batch;
    phasm_batch latest = {0};
    phasm_batch_begin(&batch, surrogate, pointers, strides, count, NULL, ROWS);
    while (phasm_batch_next(&batch)) {
        latest = batch;
        for (size_t i = batch.first; i < batch.end; i++) {
            cell_original(&cells[i]);
        }
    }
    assert_int_equal(phasm_batch_next(&batch), 0);
    assert_done_up_to(cells, ROWS, ROWS);
    return latest;
}

static const void *const first_row[] = {&cells[0].x, &cells[0].y, &cells[0].z};
static const ptrdiff_t cell_strides[] = {sizeof *cells, sizeof *cells, sizeof *cells};

TEST(the_plain_functions_take_strides_or_a_list) {
    static const void *list[3 * ROWS];
    for (size_t i = 0; i < COUNT_OF(list); i++) {
        list[i] = (const char *)first_row[i % 3] + i / 3 * sizeof *cells;
    }
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    for (int listed = 0; listed < 2; listed++) {
        draw_cells(cells, ROWS);
        cells[600].x = 2;
        phasm_batch refused =
            call_plainly(surrogate, listed ? list : first_row, listed ? NULL : cell_strides, 3);
        assert_int_equal(refused.first, 600);
        assert_int_equal(original_runs, 1);
    }
    phasm_free(surrogate);
}

TEST(original_mode_hands_out_all_the_rows_at_once) {
    draw_cells(cells, ROWS);
    phasm_batch all = call_plainly(NULL, first_row, cell_strides, 3);
    assert_int_equal(all.end - all.first, ROWS);
}

TEST(a_call_that_does_not_fit_is_reported_once_and_counted_for_each_row) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    draw_cells(cells, ROWS);
    call_plainly(surrogate, first_row, cell_strides, 2);
    call_plainly(surrogate, NULL, NULL, 3);
    float wrong[ROWS] = {0};
    PHASM_CALL_BATCH(surrogate, i, ROWS, original_runs++, &cells[i].x, &wrong[i], &cells[i].z);
    assert_int_equal(original_runs, 3 * ROWS);
    assert_int_equal(phasm_count(surrogate, PHASM_FALLBACK_BAD_CALL), 3 * ROWS);
    assert_int_equal(sandbox_log_count("passes 2 pointers"), 1);
    phasm_free(surrogate);
}

TEST(too_many_pointers_go_to_the_original) {
    static const void *pointers[PHASM_BATCH_POINTERS + 1];
    static const ptrdiff_t strides[COUNT_OF(pointers)];
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    draw_cells(cells, ROWS);
    call_plainly(surrogate, pointers, strides, COUNT_OF(pointers));
    assert_int_equal(phasm_count(surrogate, PHASM_FALLBACK_BAD_CALL), ROWS);
    assert_int_equal(sandbox_log_count("more than PHASM_BATCH_POINTERS"), 1);
    phasm_free(surrogate);
}

TEST(rows_are_captured_in_order) {
    phasm_surrogate *surrogate = capturing(plane_builder());
    draw_cells(cells, ROWS);
    update(surrogate, cells, ROWS);
    phasm_free(surrogate);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, ROWS);
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(&rows[i], &cells[i], sizeof *cells);
    }
    free(rows);
}

static size_t allocated(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(a_huge_batch_takes_little_memory) {
    const size_t count = 1000003;
    struct cell *many = malloc(count * sizeof *many);
    draw_cells(many, count);
    many[count - 1].y = -1;
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    size_t before = allocated();
    update(surrogate, many, count);
    assert_in_range(allocated() - before, 0, 1 << 20);
    assert_done_up_to(many, count, count);
    assert_int_equal(original_runs, 1);
    phasm_free(surrogate);
    free(many);
}

static size_t model_runs;

static int run_own(void *context, size_t rows, const double *inputs, double *outputs,
                   double *uncertainties) {
    (void)context;
    (void)uncertainties;
    model_runs++;
    for (size_t i = 0; i < rows; i++) {
        outputs[i] =
            inputs[2 * i] < 2 ? 3 * inputs[2 * i] - 2 * inputs[2 * i + 1] + 1 : (double)NAN;
    }
    return 1;
}

TEST(a_model_that_is_not_native_gets_many_rows_at_once) {
    phasm_builder *b = plane_builder();
    phasm_set_model(b, &(phasm_model){.inputs = 2, .outputs = 1, .run = run_own});
    phasm_surrogate *surrogate = phasm_finish(b);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    const size_t count = 100000;
    struct cell *many = malloc(count * sizeof *many);
    draw_cells(many, count);
    many[7].x = 2;
    many[8].x = NAN;
    update(surrogate, many, count);
    assert_done_up_to(many + 9, count - 9, count - 9);
    assert_int_equal(original_runs, 2);
    assert_int_equal(model_runs, 2);

    draw_cells(cells, ROWS);
#define SHUFFLED(i) cells[(i)*389 % ROWS]
    PHASM_CALL_BATCH(surrogate, i, ROWS, fail(), &SHUFFLED(i).x, &SHUFFLED(i).y, &SHUFFLED(i).z);
    assert_done_up_to(cells, ROWS, ROWS);
    assert_in_range(model_runs, 3, ROWS / 50);
    phasm_free(surrogate);
    free(many);
}

/* ---- What the original may do --------------------------------------------------------------- */

static phasm_surrogate *current;
static jmp_buf escape;

static void leave_at_a_negative_input(struct cell *cell) {
    if (cell->x < 0) {
        longjmp(escape, 1);
    }
    cell_original(cell);
}

static void leave_and_start_again(phasm_mode mode) {
    phasm_set_mode(current, mode);
    draw_cells(cells, ROWS);
    cells[700].x = -1;
    if (!setjmp(escape)) {
        update_with(current, cells, ROWS, leave_at_a_negative_input);
    }
    assert_done_up_to(cells, 700, ROWS);
    draw_cells(cells, ROWS);
    /* No deeper in the stack than the batch that was left, or it could lie within that one. */
    update_with(current, cells, ROWS, cell_original);
    assert_done_up_to(cells, ROWS, ROWS);
}

TEST(the_original_may_leave_by_longjmp) {
    current = plane_with_model(plane_builder());
    leave_and_start_again(PHASM_MODE_INFER);
    assert_int_equal(phasm_count(current, PHASM_COUNT_ANSWERED), 700 + ROWS);
    leave_and_start_again(PHASM_MODE_CAPTURE);
    assert_int_equal(phasm_count(current, PHASM_COUNT_CAPTURED), 700 + ROWS);
    assert_int_equal(phasm_count(current, PHASM_COUNT_UNRECORDED), 1);
    phasm_free(current);
}

static void call_again_at_a_negative_input(struct cell *cell) {
    if (cell->x < 0) {
        struct cell inner[200];
        draw_cells(inner, COUNT_OF(inner));
        update(current, inner, COUNT_OF(inner));
        assert_done_up_to(inner, COUNT_OF(inner), COUNT_OF(inner));
        assert_near(plane(current, 1, 1), 2, 1e-5);
    }
    cell_original(cell);
}

TEST(the_original_may_call_the_surrogate_singly_or_for_a_batch) {
    current = plane_with_model(plane_builder());
    for (int round = 0; round < 2; round++) {
        draw_cells(cells, ROWS);
        cells[3].x = cells[4].x = cells[500].x = -1;
        update_with(current, cells, ROWS, call_again_at_a_negative_input);
        assert_done_up_to(cells, ROWS, ROWS);
        phasm_set_mode(current, PHASM_MODE_CAPTURE);
    }
    assert_int_equal(phasm_count(current, PHASM_COUNT_ANSWERED), ROWS + 3 * 200);
    assert_int_equal(phasm_count(current, PHASM_COUNT_CAPTURED), ROWS + 3 * 201);
    phasm_free(current);
}

static void start_capturing(struct cell *cell) {
    phasm_set_mode(current, PHASM_MODE_CAPTURE);
    cell_original(cell);
}

TEST(a_new_mode_applies_from_the_next_row) {
    current = plane_with_model(plane_builder());
    draw_cells(cells, ROWS);
    cells[100].x = 2;
    update_with(current, cells, ROWS, start_capturing);
    assert_int_equal(phasm_count(current, PHASM_COUNT_ANSWERED), 100);
    assert_int_equal(phasm_count(current, PHASM_COUNT_CAPTURED), ROWS - 101);
    phasm_free(current);
}

TEST(break_and_continue_end_only_their_row) {
    phasm_surrogate *surrogate = capturing(plane_builder());
    original_runs = 0;
    PHASM_CALL_BATCH(
        surrogate, i, 9,
        {
            if (i % 3 == 0) {
                break;
            }
            if (i % 3 == 1) {
                continue; /* NOLINT(bugprone-terminating-continue) */
            }
            original_runs++;
        },
        &cells[i].x, &cells[i].y, &cells[i].z);
    assert_int_equal(original_runs, 3);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CAPTURED), 9);
    phasm_free(surrogate);
}

/* ---- Descriptions --------------------------------------------------------------------------- */

static struct reaction {
    double amount;
    float rate;
    float left;
    double spent;
    int status;
} reactions[ROWS];
static double precision = 1e-8;

static void react(struct reaction *r) {
    original_runs++;
    r->spent = 2 * r->amount;
    r->left = 1 - r->rate;
    r->status = 7;
}

static void react_all(phasm_surrogate *surrogate, double reach) {
    for (size_t i = 0; i < ROWS; i++) {
        reactions[i] = (struct reaction){.amount = exp(uniform(-20, 20) * reach),
                                         .rate = (float)(0.5 + uniform(-0.5, 0.5) * reach)};
    }
    original_runs = 0;
    PHASM_CALL_BATCH(surrogate, i, ROWS, react(&reactions[i]), &reactions[i]);
}

TEST(wide_ranges_bounds_statuses_and_fixed_globals_hold_in_a_batch) {
    phasm_builder *b = phasm_builder_new("react");
    PHASM_CURSOR(struct reaction) r = PHASM_LOCAL(b, struct reaction, "reaction");
    PHASM_PRIMITIVE(PHASM_FIELD(r, amount), "amount", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(r, rate), "rate", PHASM_IN);
    phasm_bounds(PHASM_PRIMITIVE(PHASM_FIELD(r, left), "left", PHASM_OUT), 0, 1);
    phasm_tolerance(PHASM_PRIMITIVE(PHASM_FIELD(r, spent), "spent", PHASM_OUT), 0, 0.01);
    phasm_status(PHASM_PRIMITIVE(PHASM_FIELD(r, status), "status", PHASM_OUT), 7);
    phasm_fixed(PHASM_GLOBAL_PRIMITIVE(b, double, "precision", &precision, PHASM_IN));
    phasm_surrogate *surrogate = capturing(b);
    react_all(surrogate, 1);
    learn_linear(surrogate);
    react_all(surrogate, 0.5);
    assert_int_equal(original_runs, 0);
    for (size_t i = 0; i < ROWS; i++) {
        assert_near(reactions[i].spent / reactions[i].amount, 2, 0.02);
        assert_near(reactions[i].left + reactions[i].rate, 1, 1e-4);
        assert_int_equal(reactions[i].status, 7);
    }
    precision = 1e-3;
    react_all(surrogate, 0.5);
    assert_int_equal(phasm_count(surrogate, PHASM_FALLBACK_FIXED), ROWS);
    phasm_free(surrogate);
}

/* ---- The host's state ----------------------------------------------------------------------- */

/* No arithmetic, so that any flag is phasm's. */
static void copy_input(struct cell *cell) {
    original_runs += fegetround() == FE_UPWARD && errno == EDOM;
    cell->z = cell->x;
}

TEST(errno_flags_traps_and_rounding_are_kept_and_change_no_answer) {
    static struct cell plainly[ROWS];
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    draw_cells(cells, ROWS);
    cells[1].x = 1e300;
    cells[2].x = 1e-310;
    cells[500].y = __builtin_nans("");
    memcpy(plainly, cells, sizeof cells);
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    errno = EDOM;
    update_with(surrogate, cells, ROWS, copy_input);
    bool kept = errno == EDOM && fegetexcept() == traps && fegetround() == FE_UPWARD &&
                !fetestexcept(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);
    assert_true(kept);
    assert_int_equal(original_runs, 2);
    update_with(surrogate, plainly, ROWS, copy_input);
    assert_memory_equal(cells, plainly, sizeof cells);
    phasm_free(surrogate);
}

/* Strict seccomp kills the process at any system call but read, write and exit. */
static int batches_under_seccomp(void) {
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    draw_cells(cells, ROWS);
    update(surrogate, cells, ROWS);
    size_t before = allocated();
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) {
        return 2;
    }
    for (size_t count = 0; count <= ROWS; count++) {
        update(surrogate, cells, count);
    }
    return (int)syscall(SYS_exit, original_runs != 0 || allocated() != before);
}

TEST(a_batch_no_larger_than_an_earlier_one_makes_no_system_call_and_takes_no_memory) {
    phasm_free(plane_with_model(plane_builder()));
    assert_int_equal(
        scenario_run("PHASM_CALL_MODE=infer PHASM_AUDIT=0", "batches_under_seccomp").status, 0);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(batches_under_seccomp)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_size_writes_its_rows_and_no_more),
        SANDBOXED(a_temporary_holds_the_value_of_its_own_row),
        SANDBOXED(the_plain_functions_take_strides_or_a_list),
        SANDBOXED(original_mode_hands_out_all_the_rows_at_once),
        SANDBOXED(a_call_that_does_not_fit_is_reported_once_and_counted_for_each_row),
        SANDBOXED(too_many_pointers_go_to_the_original),
        SANDBOXED(rows_are_captured_in_order),
        SANDBOXED(a_huge_batch_takes_little_memory),
        SANDBOXED(a_model_that_is_not_native_gets_many_rows_at_once),
        SANDBOXED(the_original_may_leave_by_longjmp),
        SANDBOXED(the_original_may_call_the_surrogate_singly_or_for_a_batch),
        SANDBOXED(a_new_mode_applies_from_the_next_row),
        SANDBOXED(break_and_continue_end_only_their_row),
        SANDBOXED(wide_ranges_bounds_statuses_and_fixed_globals_hold_in_a_batch),
        SANDBOXED(errno_flags_traps_and_rounding_are_kept_and_change_no_answer),
        SANDBOXED(a_batch_no_larger_than_an_earlier_one_makes_no_system_call_and_takes_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
