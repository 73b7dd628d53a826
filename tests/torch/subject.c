/* Opens the files of models.py as the runtime would. */
#include "subject.h"

#include "base/files.h"
#include "base/text.h"
#include "optics/codec_values.h"

#include <stdlib.h>

enum {
    MOST_BYTES = 1 << 26,
    PROBES = 8,
    IMAGE_SIDE = 6,
    MANY_ROWS = 4 * 4096 + 1
};

static char *read_file(const char *name, size_t length, const char *suffix, size_t *size) {
    struct error error;
    char *path = text_format("%s/%.*s%s", TORCH_MODELS, (int)length, name, suffix);
    char *bytes = file_read(path, MOST_BYTES, size, &error);
    free(path);
    return bytes;
}

static void read_numbers(char **next, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = strtod(*next, next);
    }
}

static void read_answers(struct subject *s, const char *name) {
    size_t size = 0;
    char *text = read_file(name, strcspn(name, "."), ".answers", &size);
    text = text ? text : read_file("", 0, "mlp.answers", &size);
    assert_non_null(text);
    char *next = text;
    double counts[4];
    read_numbers(&next, counts, COUNT_OF(counts));
    s->rows = (size_t)counts[0];
    s->width = (size_t)counts[1];
    s->inputs = calloc(s->rows * s->width, sizeof(double));
    s->outputs = calloc(s->rows * OUTPUTS, sizeof(double));
    s->doubts = calloc(s->rows * OUTPUTS, sizeof(double));
    for (size_t row = 0; row < s->rows; row++) {
        read_numbers(&next, s->inputs + row * s->width, s->width);
        read_numbers(&next, s->outputs + row * OUTPUTS, OUTPUTS);
        read_numbers(&next, s->doubts + row * OUTPUTS, (size_t)counts[3]);
    }
    free(text);
}

static phasm_node *array_of(phasm_builder *builder, const char *name, size_t count) {
    return phasm_array(phasm_local(builder, name), count, sizeof(double));
}

static void bind(struct subject *s, bool optional_t) {
    phasm_builder *builder = phasm_builder_new("subject");
    if (s->width == INPUTS) {
        phasm_primitive(array_of(builder, "x", optional_t ? 2 : 3), PHASM_DOUBLE, "x", PHASM_IN);
        phasm_node *t = phasm_local(builder, "t");
        t = optional_t ? phasm_optional(phasm_deref(t), "has_t") : t;
        phasm_primitive(t, PHASM_DOUBLE, "t", PHASM_IN);
    } else {
        phasm_node *lines =
            phasm_array(phasm_local(builder, "image"), IMAGE_SIDE, IMAGE_SIDE * sizeof(double));
        phasm_primitive(phasm_array(lines, IMAGE_SIDE, sizeof(double)), PHASM_DOUBLE, "image",
                        PHASM_IN);
    }
    phasm_primitive(array_of(builder, "y", 2), PHASM_DOUBLE, "y", PHASM_OUT);
    phasm_primitive(phasm_local(builder, "e"), PHASM_DOUBLE, "e", PHASM_OUT);
    assert_non_null(s->binding = binding_finish(builder, &s->error));
}

static void put_values(const struct binding *binding, enum side side, const double *values,
                       char *row) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        if (variable_has(variable, side) && variable->type == PHASM_DOUBLE) {
            memcpy(row + variable->offset[side], values, variable_bytes(variable));
        } else if (variable_has(variable, side)) {
            row[variable->offset[side]] = (char)(*values > 0);
        }
        values += variable_has(variable, side) ? variable->count : 0;
    }
}

static struct codec *fit_codec(struct subject *s) {
    char *rows = calloc(s->rows, s->binding->row_bytes);
    for (size_t i = 0; i < s->rows; i++) {
        char *row = rows + i * s->binding->row_bytes;
        put_values(s->binding, SIDE_IN, s->inputs + i * s->width, row);
        put_values(s->binding, SIDE_OUT, s->outputs + i * OUTPUTS, row);
    }
    size_t count = s->rows;
    struct codec_census census;
    struct codec_options options = {.default_share = 0.01, .without_logs = true};
    struct codec *codec = codec_fit(s->binding, rows, &count, options, &census, &s->error);
    free(rows);
    return codec;
}

struct subject *subject_try(const char *name, struct subject_options options) {
    struct subject *s = calloc(1, sizeof *s);
    read_answers(s, name);
    bind(s, options.optional_t);
    assert_non_null(s->codec = options.fitted ? fit_codec(s) : codec_open(s->binding, &s->error));
    size_t size = 0;
    const char *bytes = read_file(name, strlen(name), "", &size);
    assert_non_null(bytes);
    phasm_convention stated;
    assert_true(convention_parse(options.words, &stated, &s->error));
    if (torch_file_identify(bytes, size, &s->file, &s->error)) {
        convention_complete(&stated, &s->file.convention);
        s->file.convention = stated;
        s->request = (struct module_request){
            &s->file, s->codec, s->inputs, PROBES, {NULL, options.device, options.threads}};
        s->module = module_open(&s->request, &s->error);
    }
    return s;
}

struct subject *subject_open(const char *name, struct subject_options options) {
    struct subject *subject = subject_try(name, options);
    if (!subject->module) {
        fail_msg("%s %s", name, subject->error.text);
    }
    return subject;
}

void subject_free(struct subject *subject) {
    module_free(subject->module);
    codec_free(subject->codec);
    binding_free(subject->binding);
    free((char *)subject->file.bytes);
    free(subject->inputs);
    free(subject->outputs);
    free(subject->doubts);
    free(subject);
}

double subject_worst_error(const struct subject *s, size_t rows) {
    double *inputs = calloc(rows * s->width, sizeof *inputs);
    double *outputs = calloc(rows * OUTPUTS, sizeof *outputs);
    double *doubts = calloc(rows * OUTPUTS, sizeof *doubts);
    /* From the end, where no probe is. */
    size_t skipped = s->rows - 1;
    for (size_t i = 0; i < rows * s->width; i++) {
        inputs[i] = s->inputs[(skipped * s->width + i) % (s->rows * s->width)];
    }
    struct error error;
    double worst = module_run(s->module, rows, inputs, outputs, doubts, &error) ? 0 : HUGE_VAL;
    for (size_t i = 0; i < rows * OUTPUTS; i++) {
        size_t own = (skipped * OUTPUTS + i) % (s->rows * OUTPUTS);
        double difference = fabs(outputs[i] - s->outputs[own]) + fabs(doubts[i] - s->doubts[own]);
        worst = isnan(difference) ? HUGE_VAL : fmax(worst, difference);
    }
    free(inputs);
    free(outputs);
    free(doubts);
    return worst;
}

void assert_answers_as_python(const struct subject *subject, double tolerance) {
    const size_t sizes[] = {1, 2, 3, subject->rows, MANY_ROWS};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_near(subject_worst_error(subject, sizes[i]), 0, tolerance);
    }
}

void assert_file_refused(const char *name, const char *words, const char *cause, const char *cure) {
    struct subject *subject = subject_try(name, (struct subject_options){.words = words});
    if (subject->module) {
        fail_msg("%s was not refused", name);
    }
    print_message("%s %s\n", name, subject->error.text);
    assert_contains(subject->error.text, cause);
    assert_contains(subject->error.text, cure);
    assert_null(strchr(subject->error.text, '\n'));
    subject_free(subject);
}
