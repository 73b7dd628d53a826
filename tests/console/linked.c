/* A linked program that does as the lines of its stdin say, and answers each with a line. */
#include <phasm/phasm.h>

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MODEL_BIAS 0.25

enum {
    THREADS = 3,
    LONG_ARRAY = 20,
    DESCRIPTORS = 256,
    ROWS = 8
};

/* The sum of its inputs, and so a model of `add` that shows in the results. */
static int biased_sum(void *context, size_t rows, const double *in, double *out, double *doubts) {
    (void)context, (void)doubts;
    for (size_t i = 0; i < rows; i++) {
        out[i] = in[2 * i] + in[2 * i + 1] + MODEL_BIAS;
    }
    return 1;
}

PHASM_SURROGATE(add, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "sum", PHASM_OUT), 0.5, 0);
    phasm_set_model(b, &(phasm_model){.run = biased_sum, .inputs = 2, .outputs = 1});
}

PHASM_SURROGATE(fill, b) {
    PHASM_LOCAL_PRIMITIVE(b, int64_t, "count", PHASM_INOUT);
    PHASM_PRIMITIVE(PHASM_ARRAY(PHASM_LOCAL(b, float, "items"), LONG_ARRAY), "items", PHASM_OUT);
}

static double call_add(double x, double y) {
    double sum = 0;
    PHASM_CALL(add(), sum = x + y, &x, &y, &sum);
    return sum;
}

static void fill_original(int64_t *count, float *items) {
    for (int i = 0; i < LONG_ARRAY; i++) {
        items[i] = (float)i / 2;
    }
    ++*count;
}

static void call_fill(void) {
    int64_t count = INT64_MAX - 1;
    float items[LONG_ARRAY] = {0};
    PHASM_CALL(fill(), fill_original(&count, items), &count, items);
}

static double call_batch(void) {
    double x[ROWS];
    double sums[ROWS];
    double total = 0;
    for (int i = 0; i < ROWS; i++) {
        x[i] = i;
    }
    PHASM_CALL_BATCH(add(), i, (int)ROWS, sums[i] = x[i] + x[i], &x[i], &x[i], &sums[i]);
    for (int i = 0; i < ROWS; i++) {
        total += sums[i];
    }
    return total;
}

static atomic_long calls;
static atomic_bool is_spinning;
static pthread_t threads[THREADS];

static void *spin(void *unused) {
    for (int i = 0; is_spinning; i++) {
        call_add(i % 10, 1);
        calls++;
        usleep(100);
    }
    return unused;
}

static void set_spinning(bool spins) {
    is_spinning = spins;
    for (int i = 0; i < THREADS; i++) {
        (void)(spins ? pthread_create(&threads[i], NULL, spin, NULL)
                     : pthread_join(threads[i], NULL));
    }
}

static int count_sockets(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        int type = 0;
        count += getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0;
    }
    return count;
}

/* The number of sockets that the child had. */
static int fork_and_call(void) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        call_add(1, 2);
        exit(count_sockets());
    }
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void take_all_descriptors(void) {
    int file = open("taken", O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    for (int descriptor = file + 1; descriptor < DESCRIPTORS; descriptor++) {
        dup2(file, descriptor);
    }
}

static int count_taken(void) {
    int count = 0;
    for (int descriptor = STDERR_FILENO + 1; descriptor < DESCRIPTORS; descriptor++) {
        count += lseek(descriptor, 0, SEEK_END) == 0;
    }
    return count;
}

/* Any thread that did not block it would get it, and so end the program. */
static int await_own_signal(void) {
    sigset_t one;
    int number = 0;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGUSR1);
    sigwait(&one, &number);
    return number;
}

static void exit_on_signal(int number) {
    exit(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as batch jobs do */
}

static double obey(const char *word, char *rest) {
    if (strcmp(word, "add") == 0) {
        double x = strtod(rest, &rest);
        return call_add(x, strtod(rest, NULL));
    }
    if (strcmp(word, "fill") == 0) {
        call_fill();
    } else if (strcmp(word, "spin") == 0 || strcmp(word, "join") == 0) {
        set_spinning(word[0] == 's');
    } else if (strcmp(word, "take") == 0) {
        take_all_descriptors();
    } else if (strcmp(word, "handle") == 0) {
        signal(SIGTERM, exit_on_signal);
    } else if (strcmp(word, "leave") == 0) {
        pthread_exit(NULL);
    }
    return strcmp(word, "calls") == 0       ? (double)calls
           : strcmp(word, "mode") == 0      ? (int)phasm_get_mode(add())
           : strcmp(word, "batch") == 0     ? call_batch()
           : strcmp(word, "fork") == 0      ? fork_and_call()
           : strcmp(word, "sockets") == 0   ? count_sockets()
           : strcmp(word, "taken") == 0     ? count_taken()
           : strcmp(word, "signal") == 0    ? await_own_signal()
           : strcmp(word, "configure") == 0 ? (int)phasm_configure("PHASM_CONSOLE", rest)
                                            : 0;
}

int main(void) {
    for (char line[100]; fgets(line, sizeof line, stdin);) {
        char *rest = NULL;
        const char *word = strtok_r(line, " \n", &rest);
        printf("%.17g\n", obey(word, rest));
        fflush(stdout);
    }
    return 0;
}
