/* The published modes leave their CSV files when a program ends. */
#include "base/files.h"
#include "support/models.h"
#include "support/sandbox.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CALLS = 50
};

PHASM_SURROGATE(step_model, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "=sum", PHASM_OUT);
    PHASM_LOCAL_ARRAY(b, double, "v", 2, PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "t", PHASM_INOUT);
}

static void inputs_of(int call, double inputs[3]) {
    inputs[0] = call / 7.0;
    inputs[1] = call % 5 / 3.0;
    inputs[2] = call % 11;
}

static int program(void) {
    for (int call = 0; call < CALLS; call++) {
        double v[3];
        inputs_of(call, v);
        double t = v[2];
        double sum = 0;
        PHASM_CALL(step_model(), (sum = v[0] + v[1], t += v[0]), &sum, v, &t);
    }
    return 0;
}

/* Runs the program in the sandbox, and returns the text of a file that it left. */
static char *run_program(const char *mode, const char *file) {
    pid_t child = fork();
    if (child == 0) {
        setenv("PHASM_CALL_MODE", mode, 1);
        setenv("PHASM_STRICT", "1", 1);
        _exit(chdir(sandbox_folder()) || execl("/proc/self/exe", "program", "run", (char *)NULL));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    size_t size = 0;
    struct error error;
    char *text = file_read(sandbox_path(file), SIZE_MAX - 1, &size, &error);
    assert_non_null(text);
    return text;
}

/* Five exact columns, then the model's two if there are seven. */
static void check_table(const char *text, const char *header, size_t columns) {
    assert_memory_equal(text, header, strlen(header));
    text += strlen(header);
    for (int call = 0; call < CALLS; call++) {
        double expected[7];
        inputs_of(call, expected);
        expected[3] = expected[5] = expected[0] + expected[1];
        expected[4] = expected[6] = expected[2] + expected[0];
        for (size_t i = 0; i < columns; i++) {
            char *end = NULL;
            double miss = strtod(text, &end) - expected[i];
            assert_true(i < 5 ? miss == 0 : miss > -1e-3 && miss < 1e-3);
            const char *separator = i + 1 < columns ? ", " : "\n";
            assert_memory_equal(end, separator, strlen(separator));
            text = end + strlen(separator);
        }
    }
    assert_string_equal(text, "");
}

TEST(training_and_validation_data_are_left_as_csv) {
    char *text = run_program("DumpTrainingData", "training_captures.csv");
    check_table(text, "v[0], v[1], t, \"'=sum\", t\n", 5);
    free(text);

    store_linear_model(step_model());
    text = run_program("DumpValidationData", "validation_captures.csv");
    check_table(text, "v[0], v[1], t, \"'=sum\", t, \"phasm.model.=sum\", phasm.model.t\n", 7);
    free(text);
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest tests[] = {SANDBOXED(training_and_validation_data_are_left_as_csv)};
    return argc > 1 ? program() : cmocka_run_group_tests(tests, NULL, NULL);
}
