/* Integrates the reactions with CVODE. As in an operator-split flow code, one solver is kept and
 * restarted for each cell. */
#include "robertson.h"

#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <string.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

static const double relative_tolerance = 1e-6;
static const double absolute_tolerance = 1e-12;

static struct {
    SUNContext context;
    N_Vector state;
    SUNMatrix matrix;
    SUNLinearSolver linear_solver;
    void *cvode;
    double rates[REACTIONS];
    bool ready;
} solver;

static int derivatives(double time, N_Vector state, N_Vector result, void *user_data) {
    (void)time;
    const double *rates = user_data;
    const double *y = N_VGetArrayPointer(state);
    double *change = N_VGetArrayPointer(result);
    change[0] = rates[2] * y[1] * y[2] - rates[0] * y[0];
    change[2] = rates[1] * y[1] * y[1];
    change[1] = -change[0] - change[2];
    return 0;
}

static bool create_solver(void) {
    if (SUNContext_Create(0, &solver.context) != 0) {
        return false;
    }
    solver.state = N_VNew_Serial(SPECIES, solver.context);
    solver.matrix = SUNDenseMatrix(SPECIES, SPECIES, solver.context);
    solver.cvode = CVodeCreate(CV_BDF, solver.context);
    if (!solver.state || !solver.matrix || !solver.cvode) {
        return false;
    }
    N_VConst(0, solver.state);
    solver.linear_solver = SUNLinSol_Dense(solver.state, solver.matrix, solver.context);
    return CVodeInit(solver.cvode, derivatives, 0, solver.state) == 0 &&
           CVodeSStolerances(solver.cvode, relative_tolerance, absolute_tolerance) == 0 &&
           CVodeSetUserData(solver.cvode, solver.rates) == 0 &&
           CVodeSetLinearSolver(solver.cvode, solver.linear_solver, solver.matrix) == 0;
}

int robertson_step(double fractions[SPECIES], const double rates[REACTIONS], double duration) {
    solver.ready = solver.ready || create_solver();
    if (!solver.ready) {
        return CV_MEM_FAIL;
    }
    double *state = N_VGetArrayPointer(solver.state);
    memcpy(state, fractions, SPECIES * sizeof(double));
    memcpy(solver.rates, rates, sizeof solver.rates);
    double reached = 0;
    int status = CVodeReInit(solver.cvode, 0, solver.state);
    if (status == 0) {
        status = CVode(solver.cvode, duration, solver.state, &reached, CV_NORMAL);
    }
    memcpy(fractions, state, SPECIES * sizeof(double));
    return status;
}

/* The rates lie within a factor of two of Robertson's. */
static const struct problem_input cells[] = {
    {0.1, 0.99, false},  /* the first fraction */
    {0, 4e-5, false},    /* the second; the third makes up the rest */
    {0.02, 0.08, false}, /* A -> B */
    {1.5e7, 6e7, false}, /* B + B -> C + B */
    {5e3, 2e4, false},   /* B + C -> A + C */
    {0.01, 100, true},   /* duration */
};

void robertson_react(step_function *step, const double *inputs, double fractions[SPECIES]) {
    fractions[0] = inputs[0];
    fractions[1] = inputs[1];
    fractions[2] = 1 - inputs[0] - inputs[1];
    if (step(fractions, inputs + 2, inputs[2 + REACTIONS]) != 0) {
        fractions[0] = fractions[1] = fractions[2] = (double)NAN;
    }
}

static void call_original(const double *inputs, double *outputs) {
    robertson_react(robertson_step, inputs, outputs);
}

static const struct problem_output species[SPECIES] = {{"A", ""}, {"B", ""}, {"C", ""}};

const struct problem kinetics_problem = {
    "kinetics", cells, COUNT_OF(cells), species, SPECIES, call_original,
};
