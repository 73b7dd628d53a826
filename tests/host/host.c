/* The main function of every host, its original function, and the printing of its calls. */
#include "host.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME(mode) #mode,
static const char *const mode_names[] = {EACH_MODE(NAME)};

size_t modes[sizeof mode_names / sizeof *mode_names];
size_t mode_count;
unsigned scene_number;
static _Atomic int scenes_begun;

void host_require(bool holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "the host needs %s\n", condition);
        abort();
    }
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* It does no arithmetic on a number that could spring a trap. */
static void original(struct call *call) {
    call->by_original = true;
    call->found_in_z = call->z;
    if (call->within) {
        call->within(call);
    }
    if (bits_of(call->x) < bits_of(1e-30) || bits_of(call->x) > bits_of(1e30)) {
        call->z = 1 - 2 * call->y;
        return;
    }
    call->z = 3 * call->x - 2 * call->y + 1 + 0.001 * (1 + call->x * call->y);
    if (call->y > 1) {
        errno = ERANGE;
    }
}

struct call call_for(size_t mode, unsigned id) {
    return (struct call){.x = (id * 40503 % 65536) / 65536.0,
                         .y = id % 8 == REFUSED(0) ? 1.5 : (id % 64) / 64.0,
                         .z = -7,
                         .original = original,
                         .mode = mode,
                         .id = id};
}

struct traces {
    int error;
    unsigned long arithmetic;
};

static struct traces traces_now(void) {
    return (struct traces){errno, state_of_arithmetic()};
}

/* Every other call finds a flag raised, since clearing one would be as wrong as raising one. */
static struct traces reset_traces(unsigned id) {
    static volatile double three = 3;
    feclearexcept(FE_ALL_EXCEPT);
    volatile double inexact = id % 2 ? 1 / three : 0;
    (void)inexact;
    errno = EILSEQ;
    return traces_now();
}

/* In one write, so that threads and processes do not mix their lines. */
static void print(const struct call *call, struct traces before, struct traces after) {
    char line[200];
    int length =
        snprintf(line, sizeof line,
                 "call %s %d.%u %d %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %d/%lx %d/%lx\n",
                 mode_names[call->mode], scenes_begun, call->id, call->by_original,
                 bits_of(call->x), bits_of(call->y), bits_of(call->z), bits_of(call->found_in_z),
                 before.error, before.arithmetic, after.error, after.arithmetic);
    REQUIRE(write(STDOUT_FILENO, line, (size_t)length) == length);
}

void call_and_print(struct call call) {
    struct traces before = reset_traces(call.id);
    wrapper_call(&call);
    print(&call, before, traces_now());
}

void call_each_within(unsigned id, void (*within)(struct call *call)) {
    for (size_t i = 0; i < mode_count; i++) {
        struct call call = call_for(modes[i], id);
        call.within = within;
        call_and_print(call);
    }
}

void call_each(unsigned first, unsigned count) {
    for (unsigned id = first; id < first + count; id++) {
        call_each_within(id, NULL);
    }
}

/* The refused rows leave the traces, and their lines are the ones to show them. */
void call_each_batch(unsigned first, unsigned count) {
    struct call *calls = calloc(count, sizeof *calls);
    for (size_t i = 0; i < mode_count; i++) {
        for (unsigned row = 0; row < count; row++) {
            calls[row] = call_for(modes[i], first + row);
        }
        reset_traces(0);
        wrapper_call_batch(calls, count);
        struct traces after = traces_now();
        for (unsigned row = 0; row < count; row++) {
            print(&calls[row], after, after);
        }
    }
    free(calls);
}

static void play(char *word) {
    const char *name = strsep(&word, "=");
    const struct scene *scene = scenes;
    while (scene->name && strcmp(scene->name, name) != 0) {
        scene++;
    }
    REQUIRE(scene->name != NULL);
    scene_number = word ? (unsigned)strtoul(word, NULL, 10) : 0;
    scenes_begun++;
    scene->play();
}

int main(int argc, char **argv) {
    printf("errno %d at the start\n", errno); /* it stays in the buffer, to be written once */
    REQUIRE(argc > 3);
    for (size_t mode = 0; mode < sizeof modes / sizeof *modes; mode++) {
        if (strstr(argv[1], mode_names[mode])) {
            modes[mode_count++] = mode;
        }
    }
    state_set_up(argv[2]);
    REQUIRE(atexit(state_print) == 0);
    for (int i = 3; i < argc; i++) {
        play(argv[i]);
    }
    return 0;
}
