/* Sorts the rows by whether the module gets them right, and trains a network to tell them apart. */
#include "learn/watcher.h"

#include "base/network.h"
#include "learn/guard.h"

#include <stdlib.h>
#include <string.h>

enum {
    WATCHER_WIDTH = 32,
    WATCHER_STEPS = 2000,
    MOST_SORTED_ROWS = 50000,
};

struct sorted {
    struct row_list right;
    struct row_list wrong;
};

/* Of an even sample. The caller frees both lists' indices, even after a failure. */
static bool sort_rows(const struct training *training, const struct row_list *rows,
                      struct sorted *sorted, struct error *error) {
    size_t count = rows->count < MOST_SORTED_ROWS ? rows->count : MOST_SORTED_ROWS;
    struct row_list *right = &sorted->right;
    *right = sorted->wrong = (struct row_list){rows->rows, rows->row_bytes, NULL, 0};
    right->indices = calloc(count + 1, sizeof *right->indices);
    sorted->wrong.indices = calloc(count + 1, sizeof *right->indices);
    if (!right->indices || !sorted->wrong.indices) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = captures_sample(i, count, rows->count);
        right->indices[i] = rows->indices ? rows->indices[index] : (uint32_t)index;
    }
    struct row_list sample = {rows->rows, rows->row_bytes, right->indices, count};
    struct model_parts model = training_parts(training);
    struct verdicts verdicts = {0};
    bool done = examine_all(&model, &sample, &verdicts, error);
    /* A module that knows where it is wrong needs no help there. */
    bool knows = training->module.file.convention.uncertainty == PHASM_CHOICE_YES;
    for (size_t i = 0; done && i < count; i++) {
        struct row_list *list = knows || verdicts.each[i].error <= 1 ? right : &sorted->wrong;
        if (!verdicts.each[i].fault) {
            list->indices[list->count++] = sample.indices[i];
        }
    }
    free(verdicts.each);
    return done;
}

/* The search's decoys for training, and the wrong rows after them. Null when out of memory. */
static char *join_wrong_rows(const struct row_list *wrong, struct search *search) {
    struct row_list *decoys = &search->decoys.training;
    size_t bytes = wrong->row_bytes;
    char *rows = calloc(decoys->count + wrong->count + 1, bytes);
    for (size_t i = 0; rows && i < decoys->count + wrong->count; i++) {
        memcpy(rows + i * bytes,
               i < decoys->count ? row_list_at(decoys, i) : row_list_at(wrong, i - decoys->count),
               bytes);
    }
    *decoys = (struct row_list){rows, bytes, NULL, decoys->count + wrong->count};
    return rows;
}

static bool train_to_flag(const struct search *search, phasm_network **network,
                          struct error *error) {
    size_t widths[] = {codec_features(search->codec, SIDE_IN), WATCHER_WIDTH, WATCHER_WIDTH, 1};
    struct fit_rows rows;
    float *memory =
        decoys_join(search->codec, 0, &search->training_features, &search->decoys.training, &rows);
    struct fit_options options = search->options;
    options.steps = WATCHER_STEPS;
    options.by_tolerance = true;
    options.progress = NULL;
    struct fit_result result;
    *network = network_new(widths, sizeof widths / sizeof *widths - 1, PHASM_SILU);
    bool trained = memory && *network ? fit_network(*network, &rows, &(struct fit_rows){0},
                                                    &options, &result, error)
                                      : FAIL_MEMORY(error);
    free(memory);
    return trained;
}

/* From the tuning rows alone, so that the calibration rows still test what follows. */
static bool fix_threshold(const struct training *training, const struct search *search,
                          struct error *error) {
    struct model_parts model = training_parts(training);
    model.module = NULL; /* so that the score is the guard's */
    struct calibration_rows rows = {0};
    bool done = examine_all(&model, &search->tuning, &rows.tuning, error) &&
                examine_all(&model, &search->decoys.testing, &rows.decoys, error);
    double threshold = done ? calibration_widest(&rows) : 0;
    done = done && (threshold > 0 || FAIL_MEMORY(error));
    if (done) {
        guard_set_threshold(model.guard.layer, threshold);
    }
    free(rows.tuning.each);
    free(rows.decoys.each);
    return done;
}

static bool watch(struct training *training, const struct sorted *rows, const struct sorted *tuning,
                  struct error *error) {
    struct search search = training_search(training);
    struct search_result *result = &training->findings.search;
    search.running = training->running;
    search.training = rows->right;
    search.tuning = tuning->right;
    char *flagged =
        training_encode_rows(training, &search) && training_make_decoys(training, &search)
            ? join_wrong_rows(&rows->wrong, &search)
            : NULL;
    search.tuning = training->findings.split.tuning;
    bool done = flagged || FAIL_MEMORY(error);
    if (done && search.decoys.training.count > 0) {
        done = train_to_flag(&search, &result->network, error) &&
               search_guard(&search, result, error) &&
               (training->module.file.convention.uncertainty != PHASM_CHOICE_YES ||
                fix_threshold(training, &search, error));
    }
    free(flagged);
    return done;
}

bool watcher_find(struct training *training, struct error *error) {
    struct row_list usable = training_usable(training);
    struct sorted rows = {0};
    struct sorted tuning = {0};
    bool done = sort_rows(training, &usable, &rows, error) &&
                sort_rows(training, &training->findings.split.tuning, &tuning, error);
    /* With fewer right rows than these, no guard could bear out the promise. */
    if (done && rows.right.count >= calls_to_prove(training->findings.promise) &&
        tuning.right.count > 0) {
        done = watch(training, &rows, &tuning, error);
    }
    free(rows.right.indices);
    free(rows.wrong.indices);
    free(tuning.right.indices);
    free(tuning.wrong.indices);
    return done;
}
