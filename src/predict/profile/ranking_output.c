/* A ranking in words, as a table and as JSON. */
#include "predict/profile/ranking.h"

#include "report/html.h"

#include <math.h>
#include <string.h>

#define LARGEST_SPEEDUP 100.0 /* beyond it, the figure rests on a handful of samples */

enum {
    FEW_SAMPLES = 100, /* of which a share is good to a tenth of the whole */
    WRAPPERS_NAMED = 3,
    LONGEST_CELL = 72 /* bytes of a name in the table; C++ has some of thousands */
};

static const char *speedup_words(struct arena *arena, double share) {
    double speedup = max_speedup(share);
    return speedup > LARGEST_SPEEDUP ? arena_format(arena, "over %.0f×", LARGEST_SPEEDUP)
                                     : arena_format(arena, "%.*f×", speedup < 10 ? 2 : 0, speedup);
}

static const char *shortened(struct arena *arena, const char *name) {
    if (strlen(name) <= LONGEST_CELL) {
        return name;
    }
    int length = LONGEST_CELL;
    while (((unsigned char)name[length] & 0xc0) == 0x80) {
        length--;
    }
    return arena_format(arena, "%.*s…", length, name);
}

static const char *wrapper_words(struct arena *arena, const struct ranking *ranking,
                                 const struct candidate *candidate) {
    const char *words = "";
    for (size_t i = 0; i < candidate->wrapper_count && i < WRAPPERS_NAMED; i++) {
        words = arena_format(
            arena, "%s%s%s", words, i > 0 ? ", " : "",
            shortened(arena, ranking->profile->functions[candidate->wrappers[i]].name));
    }
    return candidate->wrapper_count > WRAPPERS_NAMED
               ? arena_format(arena, "%s and %zu more", words,
                              candidate->wrapper_count - WRAPPERS_NAMED)
               : words;
}

const char *ranking_summary(struct arena *arena, const struct ranking *ranking) {
    const struct profile *profile = ranking->profile;
    const char *words = arena_format(arena, "%s sample%s",
                                     html_count((uint64_t)fmin(round(profile->samples), 1e19)).text,
                                     round(profile->samples) == 1 ? "" : "s");
    if (profile->seconds > 0) {
        words = arena_format(arena, "%s in %s of processor time", words,
                             html_seconds_with(profile->seconds, " ").text);
    }
    return ranking->loop ? arena_format(arena, "%s, %s of them in %s", words,
                                        html_percent(ranking->loop_share).text, ranking->loop)
                         : words;
}

struct cautions_of_profile ranking_cautions(struct arena *arena, const struct ranking *ranking) {
    struct cautions_of_profile cautions = {0};
    double samples = ranking->profile->samples * ranking->loop_share;
    if (samples < FEW_SAMPLES) {
        cautions.items[cautions.count++] =
            arena_format(arena, "the shares are rough, with under %d samples; profile a longer run",
                         FEW_SAMPLES);
    }
    if (ranking->profile->missed_share > DOUBTFUL_SHARE) {
        cautions.items[cautions.count++] = arena_format(
            arena, "%s of the processor time has no samples, and is in no share; %s",
            html_percent(ranking->profile->missed_share).text,
            text_starts_with(ranking->profile->source, "perf")
                ? "`--sampler own` sees time in the kernel too"
                : "it was in static or short-lived programs, or with SIGURG blocked or taken");
    }
    if (ranking->gaps.cut > DOUBTFUL_SHARE) {
        cautions.items[cautions.count++] = arena_format(
            arena, "%s of the stacks lack their outer calls, whose shares are thus too low; %s",
            html_percent(ranking->gaps.cut).text,
            text_starts_with(ranking->profile->source, "perf")
                ? "try `phasm profile --sampler own -- PROGRAM`"
                : "the cause is code without unwind tables, a coroutine, or very deep recursion");
    }
    if (ranking->gaps.unnamed > DOUBTFUL_SHARE) {
        cautions.items[cautions.count++] =
            arena_format(arena,
                         "%s of the time is in functions without names; profile a build that is "
                         "not stripped, or install its debug symbols",
                         html_percent(ranking->gaps.unnamed).text);
    }
    return cautions;
}

void ranking_table(struct arena *arena, const struct ranking *ranking, struct text *table) {
    text_append(table, "function\t%s\town\t%s\tfile\twrappers\n",
                ranking->loop ? "of loop" : "share",
                ranking->loop ? "loop at most\trun at most" : "at most");
    for (size_t i = 0; i < ranking->count; i++) {
        const struct candidate *candidate = &ranking->candidates[i];
        const struct profile_function *function = &ranking->profile->functions[candidate->function];
        text_append(table, "%s\t%.1f%%\t%.1f%%\t%s\t", shortened(arena, function->name),
                    100 * candidate->share, 100 * candidate->own_share,
                    speedup_words(arena, candidate->share));
        if (ranking->loop) {
            text_append(table, "%s\t",
                        speedup_words(arena, candidate->share * ranking->loop_share));
        }
        text_append(table, "%s\t%s\n", function->library, wrapper_words(arena, ranking, candidate));
    }
}

static cJSON *add_function(struct json_writer *writer, cJSON *list, const struct ranking *ranking,
                           uint32_t number) {
    const struct profile_function *function = &ranking->profile->functions[number];
    double share = ranking->shares[number] * ranking->loop_share;
    cJSON *item = json_add_object(writer, list, NULL);
    json_add_string(writer, item, "function", function->name);
    if (*function->library) {
        json_add_string(writer, item, "file", function->library);
    }
    json_add_number(writer, item, "share", share);
    json_add_number(writer, item, "max_speedup", max_speedup(share));
    if (ranking->loop) {
        json_add_number(writer, item, "loop_share", ranking->shares[number]);
        json_add_number(writer, item, "max_loop_speedup", max_speedup(ranking->shares[number]));
    }
    return item;
}

struct json_writer ranking_json(struct arena *arena, const struct ranking *ranking) {
    const struct profile *profile = ranking->profile;
    struct json_writer writer = json_start_format("phasm-profile", 1);
    cJSON *root = writer.root;
    json_add_string(&writer, root, "source", profile->source);
    json_add_number(&writer, root, "samples", profile->samples);
    if (profile->seconds > 0) {
        json_add_number(&writer, root, "cpu_seconds", profile->seconds);
    }
    if (ranking->loop) {
        cJSON *loop = json_add_object(&writer, root, "loop");
        json_add_string(&writer, loop, "function", ranking->loop);
        json_add_number(&writer, loop, "share", ranking->loop_share);
    }
    cJSON *candidates = json_add_array(&writer, root, "candidates");
    for (size_t i = 0; i < ranking->count; i++) {
        const struct candidate *candidate = &ranking->candidates[i];
        cJSON *item = add_function(&writer, candidates, ranking, candidate->function);
        json_add_number(&writer, item, "own_share", candidate->own_share * ranking->loop_share);
        cJSON *wrappers = json_add_array(&writer, item, "wrappers");
        for (size_t k = 0; k < candidate->wrapper_count; k++) {
            add_function(&writer, wrappers, ranking, candidate->wrappers[k]);
        }
    }
    struct cautions_of_profile cautions = ranking_cautions(arena, ranking);
    cJSON *warnings = json_add_array(&writer, root, "warnings");
    for (size_t i = 0; i < cautions.count; i++) {
        json_add_string(&writer, warnings, NULL, cautions.items[i]);
    }
    return writer;
}
