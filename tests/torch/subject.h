/* A file of models.py, with a binding for it and what Python answered. */
#ifndef PHASM_TESTS_TORCH_SUBJECT_H
#define PHASM_TESTS_TORCH_SUBJECT_H

#include "backend/module.h"
#include "support/assertions.h"

enum {
    INPUTS = 4, /* but for the image */
    OUTPUTS = 3
};

struct subject {
    struct binding *binding;
    struct codec *codec;
    struct torch_file file;
    struct module_request request;
    struct module *module; /* null if the file was refused */
    struct error error;

    size_t rows;
    size_t width;
    double *inputs;
    double *outputs; /* and their doubts, which are 0 unless the model gives them */
    double *doubts;
};

struct subject_options {
    const char *words; /* of a convention */
    const char *device;
    int threads;
    bool fitted;     /* the codec has scaled Python's rows */
    bool optional_t; /* the presence of t comes in place of the last of x */
};

/* `name` is a path under the folder of models. One without answers is tried on those of mlp.pt. */
struct subject *subject_try(const char *name, struct subject_options options);

/* Fails the test if the file is refused. */
struct subject *subject_open(const char *name, struct subject_options options);
void subject_free(struct subject *subject);

/* The largest difference from Python in one call on so many rows, which go round those that Python
 * answered. Infinite if the call fails. Any thread may call it. */
double subject_worst_error(const struct subject *subject, size_t rows);

/* Of single rows, of batches, and of batches that are cut into more pieces than there are lanes. */
void assert_answers_as_python(const struct subject *subject, double tolerance);

void assert_file_refused(const char *name, const char *words, const char *cause, const char *cure);

#endif
