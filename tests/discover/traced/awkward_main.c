/* Calls each function of awkward.c for n from 0 to 4, with arguments side by side on the stack. */
#include "awkward.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    MUCH = 700,
    NODES = 31
};

double second_of(const struct pair *pair) {
    return *pair->second;
}

static void interrupt(int number) {
    (void)number;
    interruptions++;
}

static void *in_thread(void *unused) {
    counts_in_thread(1.5);
    counts_in_thread(2.5);
    return unused;
}

static void call_with_arrays(int n) {
    double v[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    double from[MUCH + ROUNDS] = {0};
    double to[MUCH + ROUNDS];
    looks_back(v, v + 2);
    one_based(n, v);
    three_apiece(n, v);
    ragged((double *[]){v + 2, v});
    copies_pointers(&(struct pair){v, v + 1});
    pointers_by_value((struct pair){v, v + 1});
    large_by_value((struct large){{1, 2, 3, n}, v});
    untyped(v);
    is_interrupted(v);
    aliased(v, v);
    points_at_global(shared + n % 2);
    fills(n, 0.5, v);
    fills_one(n, v);
    copies_much(MUCH + (size_t)n, from + 1 - n / 4, to);
    long double wide = 0;
    wide_types(n + 0.5L, &(double complex){n + 7.0 * I}, &wide);
    names_material(&"  steel"[n % 3]);
}

static void call_misleadingly(int n) {
    double v[16] = {0};
    sets_last(n + 1, v);
    same_length(3, v);
    either_length(n, n, v);
    same_increment(n, v, 2);
    up_to_end(v, v + 3);
    only_measures(&(struct pair){v, v + n});
    triangle(n, (double *[]){v, v + 1, v + 3, v + 6});
    tests_null(n, n % 2 ? v : NULL);
    loses_pointers(&(struct pair){v, v + 1});
    casts_down(&(struct labelled){.weight = n}.base);
    shared[1] = n;
    through_constant_pointer();
    shared[1] = 2;
}

static void call_with_heap(int n) {
    workspace = calloc(3, sizeof *workspace);
    through_global_pointer(n);
    frees_argument(workspace);
    struct flexible *flexible = calloc(1, sizeof *flexible + (size_t)n * sizeof(double));
    flexible->count = n;
    open_ended(flexible);
    free(flexible);
    struct node nodes[NODES] = {{0}};
    for (int i = 0; i < NODES / 2; i++) {
        nodes[i] = (struct node){i, &nodes[2 * i + 1], &nodes[2 * i + 2]};
    }
    stencil(nodes);
    tree_sum(nodes);
    clears_list(nodes + n);
    counts_links(nodes + n);
}

static void call_and_catch(int n) {
    if (setjmp(escape) == 0) {
        leaps_out(n);
    }
}

int main(void) {
    int zeros = open("/dev/zero", O_RDONLY);
    FILE *nowhere = fopen("/dev/null", "w");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL);
    for (int n = 0; n < ROUNDS; n++) {
        call_with_arrays(n);
        call_misleadingly(n);
        call_with_heap(n);
        call_and_catch(n);
        shares_a_word();
        reads_file(zeros, (char[8]){0});
        writes_stream(nowhere, n);
        rarely(n);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    fclose(nowhere);
    close(zeros);
    return interruptions != ROUNDS;
}
