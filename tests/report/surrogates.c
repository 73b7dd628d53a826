/* Usage: surrogates plane|mixed|wide BEND
 *
 * Fills phasm-data with a surrogate's captures, models and validation rows, without libtorch. Every
 * model is linear, and BEND says how far the function is from that. */
#include "base/random.h"
#include "store/captures.h"
#include "store/current.h"
#include "support/models.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLS = 2000,
    HELD_OUT = 500,
    WIDE = 1000,
    MOST_TERMS = 3
};

static double bend;
static uint64_t seed;
static struct error error;

static void require(bool holds) {
    if (!holds) {
        fprintf(stderr, "%s %s\n", error.text, phasm_last_error());
        abort();
    }
}

static PHASM_SURROGATE(plane, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "<script>", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "=1+1", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "\"><img src=x>", PHASM_OUT);
    PHASM_LOCAL_PRIMITIVE(b, double, "&amp;", PHASM_OUT);
}

static void call_plane(double reach) {
    double x = random_uniform(&seed, -reach, reach);
    double y = random_uniform(&seed, -1, 1);
    double sum = 0;
    double difference = 0;
    PHASM_CALL(plane(), (sum = x + y + bend * x * x, difference = x - y + bend * sin(6 * y) / 2),
               &x, &y, &sum, &difference);
}

/* The guard's score is (x / 0.9)^2. */
static void store_plane(phasm_surrogate *surrogate) {
    phasm_layer layer = {2, 2, PHASM_LINEAR, (float[]){1, 1, 1, -1}, (float[]){0, 0}};
    phasm_layer guard = {2, 2, PHASM_LINEAR, (float[]){1 / 0.9F, 0, 0, 0}, (float[]){0, 0}};
    store_guarded_test_model(surrogate, &(phasm_network){1, &layer}, &guard, -1, 1);
}

static PHASM_SURROGATE(mixed, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, int, "kind", PHASM_IN));
    PHASM_LOCAL_PRIMITIVE(b, double, "constant", PHASM_INOUT);
    phasm_variable *count = PHASM_LOCAL_PRIMITIVE(b, int, "count", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(PHASM_LOCAL(b, double, "terms"), MOST_TERMS), count),
                    "terms", PHASM_OUT);
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, int, "band", PHASM_OUT));
}

static int find_terms(double x, int kind, int count, double *terms) {
    for (int i = 0; i < count; i++) {
        terms[i] = (i + 1) * x + kind;
    }
    return fabs(x) < 0.1 * bend;
}

/* The last term is never there. */
static void call_mixed(double reach) {
    double x = random_uniform(&seed, -reach, reach);
    int kind = (int)random_below(&seed, reach > 1 ? 4 : 3);
    int count = 1 + (int)random_below(&seed, MOST_TERMS - 1);
    double constant = 7;
    double terms[MOST_TERMS] = {0};
    int band = 0;
    PHASM_CALL(mixed(), band = find_terms(x, kind, count, terms), &x, &kind, &constant, &count,
               terms, &band);
}

static PHASM_SURROGATE(wide, b) {
    PHASM_LOCAL_PRIMITIVE(b, float, "x", PHASM_IN);
    PHASM_LOCAL_ARRAY(b, float, "field", WIDE, PHASM_OUT);
}

static void find_field(float x, float *field) {
    for (int i = 0; i < WIDE; i++) {
        field[i] = x + (float)(bend * i / WIDE) * x * x;
    }
}

static void call_wide(double reach) {
    float x = (float)random_uniform(&seed, -reach, reach);
    float field[WIDE];
    PHASM_CALL(wide(), find_field(x, field), &x, field);
}

static void store_wide(phasm_surrogate *surrogate) {
    float weights[WIDE];
    float biases[WIDE] = {0};
    for (int i = 0; i < WIDE; i++) {
        weights[i] = 1;
    }
    phasm_layer layer = {1, WIDE, PHASM_LINEAR, weights, biases};
    store_test_model(surrogate, &(phasm_network){1, &layer}, -1, 1);
}

/* Model 2 is model 1 as a training that failed would leave it. Both get held-out rows. */
static void store_failed_model(const char *folder) {
    struct model *model = model_load_current(folder, NULL, &error);
    require(model != NULL);
    struct model_parts parts = {model->trained, model->codec, model->network, model->guard,
                                .report = "{\"promise\": {\"advice\": \"look at <img src=y>\"}, "
                                          "\"training\": {\"date\": \"<img>\"},"
                                          " \"trials\": [{\"chosen\": true, \"curve\": [[0, 9, "
                                          "\"inf\"], [1, 4, 5], [2, 0, 3]]}]}"};
    parts.guard.kept = false;
    struct captures captures;
    require(model_save(folder, &parts, &error) == 2 &&
            captures_read(folder, model->trained, SIZE_MAX, &captures, &error));
    for (unsigned version = 1; version <= 2; version++) {
        struct shard *shard = shard_new(folder, model->trained, SHARD_HELD_OUT, version, &error);
        require(shard && shard_append(shard, captures.rows, HELD_OUT, &error));
        shard_free(shard);
    }
    free(captures.rows);
    model_free(model);
}

static const struct example {
    const char *name;
    phasm_surrogate *(*surrogate)(void);
    void (*call)(double reach);
    void (*store)(phasm_surrogate *surrogate);
} examples[] = {
    {"plane", plane, call_plane, store_plane},
    {"mixed", mixed, call_mixed, store_linear_model},
    {"wide", wide, call_wide, store_wide},
};

static void run(const struct example *example, phasm_mode mode, double reach) {
    require(phasm_set_mode(example->surrogate(), mode) == PHASM_OK);
    for (int i = 0; i < CALLS; i++) {
        example->call(reach);
    }
    require(phasm_flush(example->surrogate()) == PHASM_OK);
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 3 && i < sizeof examples / sizeof *examples; i++) {
        if (strcmp(argv[1], examples[i].name) == 0) {
            bend = strtod(argv[2], NULL);
            run(&examples[i], PHASM_MODE_CAPTURE, 1);
            examples[i].store(examples[i].surrogate());
            run(&examples[i], PHASM_MODE_VALIDATE, 1.2);
            char folder[64];
            snprintf(folder, sizeof folder, "phasm-data/%s", examples[i].name);
            store_failed_model(folder);
            return 0;
        }
    }
    return 2;
}
