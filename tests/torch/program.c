/* A user's program. It reads rows of x[4] and t from stdin, as doubles, and writes for each u[2], v
 * and whether the original ran. Its arguments are the settings in `struct choices`. */
#include <phasm/phasm.h>

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HIDDEN = 6,
    MOST_ROWS = 1 << 16
};

struct choices {
    const char *model;
    const char *convention;
    const char *tolerance; /* absolute, of every output */
    const char *log;       /* if given, the model sees the logarithm of t */
    const char *batch;
    const char *rest; /* "fork" or "exit": the second half of the calls is made after that */
};

static struct inputs {
    double x[4];
    double t;
} inputs[MOST_ROWS];

static struct outputs {
    double u[2];
    double v;
    double by_original;
} outputs[MOST_ROWS];

/* Itself a dense network, so that a test can make a model that is right. */
static void original(const struct inputs *in, struct outputs *out) {
    double results[3] = {0};
    for (int i = 0; i < HIDDEN; i++) {
        double sum = in->t * sin(5 * i + 5);
        for (int k = 0; k < 4; k++) {
            sum += in->x[k] * sin(5 * i + k + 1);
        }
        for (int k = 0; k < 3; k++) {
            results[k] += tanh(sum) * cos(HIDDEN * k + i * i);
        }
    }
    *out = (struct outputs){{results[0], results[1]}, results[2], 1};
}

static const char *argument(char **arguments, const char *prefix) {
    for (; *arguments; arguments++) {
        if (strncmp(*arguments, prefix, strlen(prefix)) == 0) {
            return *arguments + strlen(prefix);
        }
    }
    return NULL;
}

static phasm_surrogate *build(const struct choices *choices) {
    phasm_builder *b = phasm_builder_new("f");
    if (choices->model) {
        phasm_set_torch_model(b, choices->model, choices->convention);
    }
    PHASM_PRIMITIVE(PHASM_ARRAY(PHASM_LOCAL(b, double, "x"), 4), "x", PHASM_IN);
    phasm_variable *t = phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "t", PHASM_IN), 0.01, 10);
    phasm_variable *u =
        PHASM_PRIMITIVE(PHASM_ARRAY(PHASM_LOCAL(b, double, "u"), 2), "u", PHASM_OUT);
    phasm_variable *v = PHASM_LOCAL_PRIMITIVE(b, double, "v", PHASM_OUT);
    if (choices->log) {
        phasm_as_log(t);
    }
    if (choices->tolerance) {
        phasm_tolerance(u, strtod(choices->tolerance, NULL), 0);
        phasm_tolerance(v, strtod(choices->tolerance, NULL), 0);
    }
    return phasm_finish(b);
}

static phasm_surrogate *f;
static size_t rows;
static size_t done;

static void call_up_to(size_t end) {
    for (; done < end; done++) {
        PHASM_CALL(f, original(&inputs[done], &outputs[done]), inputs[done].x, &inputs[done].t,
                   outputs[done].u, &outputs[done].v);
    }
}

static void finish(void) {
    call_up_to(rows);
    fwrite(outputs, sizeof *outputs, rows, stdout);
}

static int finish_in_child(void) {
    pid_t child = fork();
    if (child == 0) {
        finish();
        return 0;
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status != 0;
}

int main(int argc, char **argv) {
    (void)argc;
    struct choices choices = {argument(argv, "model="),     argument(argv, "convention="),
                              argument(argv, "tolerance="), argument(argv, "log="),
                              argument(argv, "batch="),     argument(argv, "rest=")};
    f = build(&choices);
    rows = fread(inputs, sizeof *inputs, MOST_ROWS, stdin);
    done = choices.batch ? rows : 0;
    PHASM_CALL_BATCH(f, i, done, original(&inputs[i], &outputs[i]), inputs[i].x, &inputs[i].t,
                     outputs[i].u, &outputs[i].v);
    call_up_to(rows / 2);
    if (choices.rest) {
        return strcmp(choices.rest, "fork") == 0 ? finish_in_child() : atexit(finish);
    }
    finish();
    return 0;
}
