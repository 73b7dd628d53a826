/* phasm profile: finds where a program's time goes, and ranks what a surrogate could replace. */
#include "base/files.h"
#include "base/log.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "predict/profile/flame.h"
#include "predict/profile/names.h"
#include "predict/profile/read.h"
#include "predict/profile/record.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)
#define PAGE_FILE "profile.html"

enum {
    LOOP,
    TOP,
    SAMPLER,
    OUTPUT,
    FOLDED,
    DIRECTORY,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [LOOP] = {"loop", "FUNCTION", NULL, "rank by the share of this event loop, not of the run"},
    [TOP] = {"top", "N", NULL, "list so many candidates; 15 by default"},
    [SAMPLER] = {"sampler", "auto|perf|own", NULL,
                 "auto, the default, is perf where that is permitted"},
    [OUTPUT] = {"output", "FILE", NULL, "the flame graph, in place of " PAGE_FILE " in --dir"},
    [FOLDED] = {"folded", "FILE", NULL, "save the stacks, to rank them again without a run"},
    [DIRECTORY] = OPTION_DIRECTORY,
    [JSON] = OPTION_JSON,
};

struct request {
    const char *file; /* or null, to record */
    struct recording recording;
    const char *loop;
    int top;
    const char *page;
    const char *folded;
};

static bool read_request(const struct invocation *invocation, struct arena *arena,
                         struct request *request, struct error *error) {
    static const char *const samplers[] = {
        [SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_OWN] = "own"};
    const char *const *values = invocation->values;
    if (invocation->argument_count + (invocation->rest_count > 0) != 1) {
        return WRONG("give one profile, or else a program and its arguments after --");
    }
    *request = (struct request){
        .file = invocation->argument_count ? invocation->arguments[0] : NULL,
        .top = 15,
        .page = values[OUTPUT] ? values[OUTPUT]
                               : arena_format(arena, "%s/" PAGE_FILE, invocation->directory),
        .folded = values[FOLDED]};
    if (values[LOOP]) {
        request->loop = name_printable(arena, span_trimmed(values[LOOP], strlen(values[LOOP])));
    }
    int sampler = SAMPLER_AUTO;
    bool is_read =
        option_choice(invocation, SAMPLER, samplers, COUNT_OF(samplers), &sampler, error) &&
        option_integer(invocation, TOP, 1, INT_MAX, &request->top, error) &&
        option_output(invocation, OUTPUT, error) && option_output(invocation, FOLDED, error);
    request->recording =
        (struct recording){invocation->rest, (enum sampler)sampler, values[JSON] != NULL};
    const char *input = request->file ? request->file : invocation->rest[0];
    return is_read &&
           (!request->loop || *request->loop || WRONG("--loop needs a function's name")) &&
           (!request->file || !values[SAMPLER] || WRONG("--sampler is for a program, after --")) &&
           (!(file_is_same(input, request->page) || file_is_same(input, request->folded) ||
              file_is_same(request->page, request->folded)) ||
            WRONG("the input, --output and --folded must be different files"));
}

/* Before the run, which may be long. */
static bool check_writable(const char *path, struct error *error) {
    char *trial = path ? file_write_temporary(path, "", 0, error) : NULL;
    bool is_writable = !path || trial;
    if (trial) {
        unlink(trial);
    }
    free(trial);
    return is_writable;
}

static bool gather(const struct invocation *invocation, const struct request *request,
                   struct profile *profile, struct error *error) {
    return (!request->file || profile_read(profile, request->file, error)) &&
           (invocation->values[OUTPUT] || folder_make(invocation->directory, error)) &&
           check_writable(request->page, error) && check_writable(request->folded, error) &&
           (request->file || profile_record(profile, &request->recording, error));
}

/* Frees the contents. */
static bool save(const char *path, char *contents, const char *what, struct error *error) {
    bool is_saved =
        (contents || FAIL_MEMORY(error)) && file_replace(path, contents, strlen(contents), error);
    if (is_saved) {
        log_message(PHASM_LOG_INFO, "saved the %s in %s", what, path);
    }
    free(contents);
    return is_saved;
}

static bool print(struct arena *arena, const struct ranking *ranking, bool as_json,
                  struct error *error) {
    struct cautions_of_profile cautions = ranking_cautions(arena, ranking);
    for (size_t i = 0; i < cautions.count; i++) {
        log_message(PHASM_LOG_ERROR, "warning: %s", cautions.items[i]);
    }
    if (as_json) {
        struct json_writer writer = ranking_json(arena, ranking);
        return output_json(&writer, error);
    }
    struct text table = {0};
    text_append(&table, "%s\n", ranking_summary(arena, ranking));
    if (ranking->count > 0) {
        ranking_table(arena, ranking, &table);
    } else {
        text_append(
            &table,
            "No candidates: the time is all in %s, and in the system's and unnamed functions.\n",
            ranking->loop ? "the loop itself" : "main");
    }
    return output_table(&table, error);
}

/* A run is not lost to a mistyped loop: it is then ranked as a whole. */
static bool present(const struct invocation *invocation, const struct request *request,
                    struct profile *profile, struct error *error) {
    struct arena *arena = &profile->arena;
    const char *title = basename(request->file ? request->file : invocation->rest[0]);
    struct ranking ranking;
    struct error missing_loop;
    bool has_loop =
        profile_rank(profile, request->loop, (size_t)request->top, &ranking, &missing_loop);
    bool is_done =
        (has_loop || profile_rank(profile, NULL, (size_t)request->top, &ranking, error)) &&
        (!has_loop || print(arena, &ranking, invocation->values[JSON], error)) &&
        (!request->folded || save(request->folded, profile_folded(profile), "stacks", error)) &&
        save(request->page, flame_page(arena, &ranking, title), "flame graph", error);
    if (is_done && !has_loop) {
        *error = missing_loop;
    }
    return is_done && has_loop;
}

static enum status run(const struct invocation *invocation) {
    struct arena arena = {0};
    struct profile profile;
    struct request request;
    struct error error;
    enum status status = STATUS_DONE;
    profile_init(&profile);
    if (!read_request(invocation, &arena, &request, &error)) {
        status = options_refuse(invocation->command, &error);
    } else if (!gather(invocation, &request, &profile, &error) ||
               !present(invocation, &request, &profile, &error)) {
        messages_fail(NULL, &error);
        status = STATUS_FAILED;
    }
    profile_free(&profile);
    arena_free(&arena);
    return status;
}

const struct command profile_command = {
    .name = "profile",
    .arguments = "FILE | -- PROGRAM [ARGUMENT...]",
    .most_arguments = SIZE_MAX,
    .takes_rest = true,
    .placeholders = {.first = "FILE", .rest = "PROGRAM"},
    .summary = "find the functions that are worth replacing",
    .description =
        "Samples a program, or reads folded stacks or the output of `perf script` from a FILE,\n"
        "which may be - for standard input. Ranks functions by their share of the processor time,\n"
        "with the most that replacing each could give, and draws a flame graph.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
