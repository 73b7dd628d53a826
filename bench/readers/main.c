/* Usage: bench_readers
 *
 * Reads input of a usual size with each reader, and then input that is ten times as large in one
 * dimension. Prints processor time and peak heap as Markdown. */
#include "heap.h"
#include "inputs.h"

#include "base/clock.h"
#include "base/text.h"

#include <ftw.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS_FOR_EACH 0.25

enum {
    MOST_DIMENSIONS = 3,
    GROWTH = 10,
    FEWEST_ROUNDS = 3,
    KEPT_HEAP_BYTES = 1 << 30
};

static const struct job {
    const char *name;
    input_writer *write;
    reader *read;
    bool has_binding;
    const char *dimensions[MOST_DIMENSIONS];
    size_t sizes[MOST_DIMENSIONS];
} jobs[] = {
    {"Model", write_model, read_model, true, {"variables", "layers", "units"}, {400, 6, 128}},
    {"Shards", write_shards, read_shards, true, {"variables", "rows", "files"}, {40, 100, 200}},
    {"Imported .npy", write_shards, read_table, true, {"columns", "rows"}, {400, 1000}},
    {"CSV", write_csv, read_table, true, {"columns", "rows"}, {400, 250}},
    {"Binding", write_binding, read_binding, false, {"variables", "levels"}, {250, 6}},
#ifdef WITH_TRACE
    {"Trace", write_trace, read_trace, false, {"calls", "words"}, {40, 5000}},
#endif
    {"Folded stacks",
     write_folded,
     read_profile,
     false,
     {"stacks", "frames", "functions"},
     {10000, 20, 5000}},
    {"perf script",
     write_perf_script,
     read_profile,
     false,
     {"samples", "frames"},
     {5000, 20, 5000}},
    {"Console script", write_script, read_script, false, {"lines", "bytes a line"}, {1000, 80}},
};

struct cost {
    double input_bytes;
    double seconds;
    double heap_bytes;
};

static double removed_bytes; /* of the input, and not of what an import made of it */

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    removed_bytes += kind == FTW_F && walk->level == 2 && !strstr(path, "/imported/")
                         ? (double)status->st_size
                         : 0;
    return remove(path);
}

static struct cost measure(const struct job *job, const size_t *sizes) {
    char *folder =
        text_format("%s/phasm-bench-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    struct binding *binding = binding_of_doubles(job->has_binding ? sizes[0] : 2);
    struct input input = input_in(mkdtemp(folder), binding);
    job->write(&input, sizes);
    struct cost cost = {.seconds = HUGE_VAL};
    double end = clock_thread_seconds() + SECONDS_FOR_EACH;
    for (int round = 0; round < FEWEST_ROUNDS || clock_thread_seconds() < end; round++) {
        struct error error;
        heap_take_peak();
        double start = clock_thread_seconds();
        if (!job->read(&input, &error)) {
            fprintf(stderr, "%s: %s\n", job->name, error.text);
            exit(EXIT_FAILURE);
        }
        cost.seconds = fmin(cost.seconds, clock_thread_seconds() - start);
        cost.heap_bytes = (double)heap_take_peak();
    }
    removed_bytes = 0;
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    cost.input_bytes = removed_bytes;
    binding_free(binding);
    free(folder);
    return cost;
}

int main(void) {
    /* Otherwise a small input would reuse its memory while a large one paid for fresh pages. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    puts("| Reader | Usual input | ms | Heap, MB | Ten times the | Bytes, × | Time, × | Heap, × |\n"
         "|---|---|--:|--:|---|--:|--:|--:|");
    for (const struct job *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
        struct cost usual = measure(job, job->sizes);
        printf("| %s |", job->name);
        for (size_t i = 0; i < MOST_DIMENSIONS && job->dimensions[i]; i++) {
            printf("%s %zu %s", i > 0 ? "," : "", job->sizes[i], job->dimensions[i]);
        }
        printf(" | %.1f | %.2f ", 1e3 * usual.seconds, usual.heap_bytes / 1e6);
        for (size_t i = 0; i < MOST_DIMENSIONS && job->dimensions[i]; i++) {
            struct job larger = *job;
            larger.sizes[i] *= GROWTH;
            struct cost cost = measure(job, larger.sizes);
            printf("%s| %s | %.1f | %.1f | %.1f |\n", i > 0 ? "| | | | " : "", job->dimensions[i],
                   cost.input_bytes / usual.input_bytes, cost.seconds / usual.seconds,
                   cost.heap_bytes / usual.heap_bytes);
        }
    }
    return 0;
}
