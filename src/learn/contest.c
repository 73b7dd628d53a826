/* Counts the right and wrong answers of two models to the same held-out rows. */
#include "learn/contest.h"

#include "answer/adopt.h"

/* Of the rows: more right answers, and fewer wrong ones. Less is not worth a version. */
#define LEAST_GAIN 0.01

/* Of the stored model's right answers. Every guard refuses a few calls, and not the same ones. */
#define MOST_LOST 0.1

/* A small region would hide in that share, so no stretch with enough answers may lose half. */
enum {
    FEWEST_IN_A_REGION = 20
};

enum {
    STORED,
    NEW
};

static bool is_right(struct contest *contest, int which, struct examiner *examiner,
                     const struct codec *judge, const char *row) {
    bool answered = verdict_is_answered(examine(examiner, row));
    bool right = answered && codec_error(judge, row, examiner->answer, NULL) <= 1;
    contest->right[which] += right;
    contest->wrong[which] += answered && !right;
    return right;
}

bool contest_hold(struct model *stored, const struct model_parts *new, const struct row_list *rows,
                  struct backend_place place, struct contest *contest, struct error *error) {
    *contest = (struct contest){.rows = rows->count};
    struct model_parts old = model_parts_of(stored, new->binding);
    struct module *running = NULL;
    if (model_needs_torch(&stored->module) &&
        !(old.running = running = adopt_open(&stored->module, stored->codec, place, error))) {
        return false;
    }
    struct examiner examiners[2] = {0};
    bool ready = examiner_init(&examiners[STORED], &old, error) &&
                 examiner_init(&examiners[NEW], new, error);
    for (size_t i = 0; ready && i < rows->count; i++) {
        const char *row = row_list_at(rows, i);
        bool held = is_right(contest, STORED, &examiners[STORED], new->codec, row);
        bool kept = is_right(contest, NEW, &examiners[NEW], new->codec, row);
        contest->held[i * CONTEST_STRETCHES / rows->count] += held;
        contest->lost[i * CONTEST_STRETCHES / rows->count] += held && !kept;
    }
    examiner_release(&examiners[STORED]);
    examiner_release(&examiners[NEW]);
    module_free(running);
    return ready;
}

bool contest_is_won(const struct contest *contest, unsigned stored, struct error *error) {
    double gain = (double)(contest->right[NEW] + contest->wrong[STORED]) -
                  (double)(contest->right[STORED] + contest->wrong[NEW]);
    if (gain <= LEAST_GAIN * (double)contest->rows) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "the new model is no better than model %u, and was not stored: of %zu held-out "
                    "calls it gets %zu right and %zu wrong, against %zu and %zu",
                    stored, contest->rows, contest->right[NEW], contest->wrong[NEW],
                    contest->right[STORED], contest->wrong[STORED]);
    }
    size_t lost = 0;
    bool loses_region = false;
    for (size_t i = 0; i < CONTEST_STRETCHES; i++) {
        lost += contest->lost[i];
        loses_region |=
            contest->held[i] >= FEWEST_IN_A_REGION && 2 * contest->lost[i] > contest->held[i];
    }
    return (!loses_region && (double)lost <= MOST_LOST * (double)contest->right[STORED]) ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "the new model gives up %zu of the %zu held-out calls that model %u gets right%s, "
                "and was not stored",
                lost, contest->right[STORED], stored, loses_region ? ", a whole region" : "");
}
