/* Projects an answer onto the conservation laws. Each output moves in proportion to the square of
 * the room that it has; one that reaches a bound stays there, and the others take up the rest. */
#include "optics/codec_parts.h"

#include <float.h>

double law_residual(const struct law *law, const void *row, double *magnitude) {
    double residual = -law->total;
    *magnitude = fabs(law->total);
    for (const struct law_term *term = law->terms; term < law->terms + law->term_count; term++) {
        for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
            for (size_t i = 0; variable_has(term->variable, side) && i < term->variable->count;
                 i++) {
                double amount = law_weight(term, i) *
                                row_value(row, term->variable, side, i, 0); /* 0 if absent */
                residual += side == SIDE_OUT ? amount : -amount;
                *magnitude += fabs(amount);
            }
        }
    }
    return residual;
}

double law_slack(const struct law *law) {
    double rounding = DBL_EPSILON;
    double values = 0;
    for (const struct law_term *term = law->terms; term < law->terms + law->term_count; term++) {
        bool is_float =
            term->variable->type == PHASM_FLOAT && variable_has(term->variable, SIDE_OUT);
        rounding = is_float ? (double)FLT_EPSILON : rounding;
        values += (double)term->variable->count;
    }
    return (rounding + DBL_EPSILON * sqrt(values)) / 2;
}

const struct law_term *law_term_of(const struct law *law, const phasm_variable *variable) {
    for (size_t i = 0; i < law->term_count; i++) {
        if (law->terms[i].variable == variable) {
            return &law->terms[i];
        }
    }
    return NULL;
}

struct projection {
    const struct codec *codec;
    char *row;
    size_t laws;
    bool first_round; /* then an output on a bound may still leave it */
    double products[BINDING_MAX_LAWS][BINDING_MAX_LAWS];
    double factors[BINDING_MAX_LAWS]; /* the residuals, until they are solved for */
};

static bool is_obeyed(struct projection *p) {
    bool obeyed = true;
    for (size_t k = 0; k < p->laws; k++) {
        const struct law *law = &p->codec->binding->laws[k];
        double magnitude;
        p->factors[k] = law_residual(law, p->row, &magnitude);
        obeyed &= fabs(p->factors[k]) <= law_slack(law) * magnitude;
    }
    return obeyed;
}

/* Finds the variable's term in each law. False if it is in none. */
static bool find_terms(const struct projection *p, const phasm_variable *variable,
                       const struct law_term **terms) {
    bool any = false;
    for (size_t k = 0; k < p->laws; k++) {
        terms[k] = law_term_of(&p->codec->binding->laws[k], variable);
        any |= terms[k] != NULL;
    }
    return any;
}

/* Adds the variable to the products of the laws' weights or, if `moving`, moves it by the factors.
 */
static bool visit(struct projection *p, const phasm_variable *variable, bool moving) {
    const struct law_term *terms[BINDING_MAX_LAWS];
    if (!find_terms(p, variable, terms)) {
        return true;
    }
    double low;
    double high;
    variable_limits(variable, &low, &high);
    for (size_t i = 0; i < variable->count; i++) {
        double value = row_value(p->row, variable, SIDE_OUT, i, 0);
        if (!row_has(p->row, variable, SIDE_OUT, i) ||
            (!p->first_round && (value <= low || value >= high))) {
            continue;
        }
        double spread =
            ((const double *)
                 p->codec->arrays[ARRAY_SPREADS])[value_index(p->codec, variable, i, 0)];
        double room = codec_tolerance(p->codec, variable, i, 0, value);
        room = room < CONSERVE_ROOM_SHARE * spread ? room : CONSERVE_ROOM_SHARE * spread;
        for (size_t k = 0; k < p->laws; k++) {
            double pull = terms[k] ? law_weight(terms[k], i) * room : 0;
            value -= moving ? pull * (room * p->factors[k]) : 0;
            for (size_t j = 0; !moving && j < p->laws; j++) {
                p->products[k][j] += terms[j] ? pull * (law_weight(terms[j], i) * room) : 0;
            }
        }
        char *bytes = p->row + variable->offset[SIDE_OUT] + i * type_size(variable->type);
        if (moving && !type_store(variable->type, bytes,
                                  value < low    ? low
                                  : value > high ? high
                                                 : value)) {
            return false;
        }
    }
    return true;
}

static bool visit_outputs(struct projection *p, bool moving) {
    const struct codec_side *own = &p->codec->sides[SIDE_OUT];
    bool finite = true;
    for (size_t i = 0; finite && i < own->coding_count; i++) {
        finite = visit(p, own->codings[i].variable, moving);
    }
    return finite;
}

/* Gauss-Jordan on a matrix that is positive semidefinite. A dependent law gets a factor of 0. */
static void solve(struct projection *p) {
    double diagonal[BINDING_MAX_LAWS];
    for (size_t k = 0; k < p->laws; k++) {
        diagonal[k] = p->products[k][k];
    }
    for (size_t k = 0; k < p->laws; k++) {
        if (!(p->products[k][k] > CONSERVE_DEPENDENT * diagonal[k])) {
            diagonal[k] = 0;
            continue;
        }
        for (size_t row = 0; row < p->laws; row++) {
            double ratio = row == k ? 0 : p->products[row][k] / p->products[k][k];
            p->factors[row] -= ratio * p->factors[k];
            for (size_t column = k; column < p->laws; column++) {
                p->products[row][column] -= ratio * p->products[k][column];
            }
        }
    }
    for (size_t k = 0; k < p->laws; k++) {
        p->factors[k] = diagonal[k] > 0 ? p->factors[k] / p->products[k][k] : 0;
    }
}

enum fault codec_conserve(const struct codec *codec, char *row) {
    struct projection p; /* not initialised, since most of it is never used */
    p.codec = codec;
    p.row = row;
    p.laws = codec->binding->law_count;
    for (int round = 0; !is_obeyed(&p); round++) {
        p.first_round = round == 0;
        for (size_t i = 0; i < p.laws * p.laws; i++) {
            p.products[i / p.laws][i % p.laws] = 0;
        }
        visit_outputs(&p, false);
        solve(&p);
        if (round == CONSERVE_MAX_ROUNDS || !visit_outputs(&p, true)) {
            return FAULT_OUTPUT_UNFIT;
        }
    }
    return FAULT_NONE;
}
