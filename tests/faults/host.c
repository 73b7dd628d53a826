/* Usage: faults_host [OPTION=NUMBER...]
 *
 * A program that links libphasm and checks every result. Its status is 3 after a wrong one. It
 * allocates nothing itself, so that any allocation that fails is phasm's. */
#include "faults/interposer.h"
#include "faults/subjects.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WRONG_USAGE = 2,
    WRONG_RESULT = 3,
    SERIAL_BITS = 30, /* under the writer's number */
    MOST_THREADS = 8,
};

#define OPTIONS(X)                                                                                 \
    X(calls, 500) /* in each round; they are single, then in batches */                            \
    X(rounds, 1)  /* each ends with a line: "made" or "flushed", the writer, and its calls */      \
    X(flush, 0)   /* after each round */                                                           \
    X(nap, 0)     /* microseconds after each round */                                              \
    X(writer, 0)  /* the number of the first thread */                                             \
    X(threads, 1) /* besides the main one, if there are several */                                 \
    X(cells, 0)   /* calls of a second surrogate in each round */                                  \
    X(named, 0)   /* the program names model.pt */                                                 \
    X(skewed, 0)  /* the original has an input that is not bound */                                \
    X(gated, 0)   /* waits for the end of stdin first */                                           \
    X(idle, 0)    /* for ever, at the end */                                                       \
    X(closed, 0)  /* a bit for each standard descriptor that is closed at the start */             \
    X(spare, -1)  /* descriptors that can be opened */                                             \
    X(measure, 0) /* print the live blocks and bytes after each round */                           \
    X(sweep, 0)   /* run again for every so many allocations, which fails */

#define DEFINE(name, value) long name;
#define INITIALISE(name, value) value,
static struct { OPTIONS(DEFINE) } options = {OPTIONS(INITIALISE)};

static phasm_surrogate *plane;
static phasm_surrogate *cell;

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...) {
    char line[100];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!options.closed) {
        (void)!write(STDOUT_FILENO, line, (size_t)length);
    }
}

static void check(phasm_surrogate *surrogate, double error) {
    phasm_mode mode = phasm_get_mode(surrogate);
    bool may_answer = mode == PHASM_MODE_INFER || mode == PHASM_MODE_ADAPT;
    /* A trained model may be a little out of tolerance now and then. */
    if (error > (may_answer ? 10 * SUBJECT_TOLERANCE : 0)) {
        say("wrong by %g\n", error);
        _exit(WRONG_RESULT);
    }
}

/* Samples leave `twice` as the first call had it. */
static void call_with_derived_value(uint64_t serial) {
    double x = (double)(serial % 97) / 97;
    double y = (double)(serial % 89) / 89;
    double twice = 2 * x;
    double z = 0;
    PHASM_CALL(plane, z = twice + x + y, &x, &y, &z);
    check(plane, fabs(z - (twice + x + y)));
}

static void run_round(uint64_t first) {
    uint64_t end = first + (uint64_t)options.calls;
    uint64_t serial = first;
    for (; options.skewed && serial < end; serial++) {
        call_with_derived_value(serial);
    }
    for (; serial < first + (uint64_t)options.calls / 2; serial++) {
        check(plane, plane_call(plane, serial));
    }
    for (; serial < end; serial += MOST_BATCH_ROWS) {
        size_t count = end - serial < MOST_BATCH_ROWS ? end - serial : MOST_BATCH_ROWS;
        check(plane, plane_batch(plane, serial, count));
    }
    for (long i = 0; i < options.cells; i++) {
        check(cell, cell_call(cell, (uint64_t)i));
    }
}

static void *run_writer(void *number) {
    long writer = options.writer + (long)number;
    for (long round = 0; round < options.rounds; round++) {
        run_round(((uint64_t)writer << SERIAL_BITS) + (uint64_t)(round * options.calls));
        bool flushed = options.flush && phasm_flush(plane) == PHASM_OK;
        say("%s %ld %ld\n", flushed ? "flushed" : "made", writer, (round + 1) * options.calls);
        if (options.measure) {
            say("live %ld %ld\n", fault_live_blocks(), fault_live_bytes());
        }
        if (options.nap) {
            usleep((useconds_t)options.nap);
        }
    }
    while (options.idle) {
        pause();
    }
    return NULL;
}

static void run(void) {
    plane = plane_new(options.named ? "model.pt" : NULL);
    cell = options.cells ? cell_new() : NULL;
    pthread_t threads[MOST_THREADS];
    long count = options.threads > 1 ? options.threads : 0;
    for (long i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, run_writer, (void *)i) != 0) {
            _exit(WRONG_USAGE);
        }
    }
    if (count == 0) {
        run_writer(NULL);
    }
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    say("answered %zu %zu\n", phasm_count(plane, PHASM_COUNT_ANSWERED),
        phasm_count(cell, PHASM_COUNT_ANSWERED));
}

static void run_and_free(void) {
    run();
    phasm_free(plane);
    phasm_free(cell);
    say("live %ld %ld\n", fault_live_blocks(), fault_live_bytes());
}

/* The first run loads any library, and the last is one in which nothing failed. */
static void sweep(void) {
    run_and_free();
    for (long number = 1; fault_aim_at_allocation(number) || number == 1; number += options.sweep) {
        run_and_free();
    }
    fault_aim_at_allocation(0);
}

static void read_option(const char *word) {
#define READ(name, value)                                                                          \
    if (strncmp(word, #name "=", sizeof #name) == 0) {                                             \
        options.name = strtol(word + sizeof #name, NULL, 10);                                      \
        return;                                                                                    \
    }
    OPTIONS(READ)
    _exit(WRONG_USAGE);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        read_option(argv[i]);
    }
    for (char byte; options.gated && read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (options.closed >> descriptor & 1) {
            close(descriptor);
        }
    }
    if (options.spare >= 0) {
        rlim_t most = STDERR_FILENO + 1 + (rlim_t)options.spare;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    }
    (options.sweep ? sweep : run)();
    /* What was closed is closed still. */
    return options.closed & 1 && dup(STDIN_FILENO) >= 0 ? WRONG_RESULT : 0;
}
