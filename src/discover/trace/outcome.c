/* The description of a traced function, or the reason why there is none. */
#include "discover/trace/analysis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Of the functions of that name, the user's before a runtime's, and then the one called most. */
static struct subject *choose(const struct analysis *analysis, size_t wanted) {
    struct subject *best = NULL;
    for (size_t i = 0; i < analysis->subject_count; i++) {
        struct subject *subject = analysis->subjects[i];
        if (subject->wanted == wanted &&
            (!best || (subject->file->is_runtime == best->file->is_runtime
                           ? subject->description.work.calls > best->description.work.calls
                           : best->file->is_runtime))) {
            best = subject;
        }
    }
    return best;
}

/* What the compiler did to the function in this file, so that calls miss its symbol. Or null. */
static const char *bypass_in(struct arena *arena, const struct program_file *file,
                             const char *name) {
    if (!file->binary || file->is_runtime) {
        return NULL;
    }
    struct binary_symbols clones = binary_clones_named(file->binary, name);
    for (size_t i = 0; i < clones.count; i++) {
        if (!symbol_is_cold_part(&clones.items[i])) {
            return arena_format(arena, "made a clone of it, %s", clones.items[i].name);
        }
    }
    struct inlined_copies copies = binary_inlined_copies(file->binary, name);
    for (size_t i = 0; i < copies.count; i++) {
        if (strcmp(copies.items[i].within, name) != 0) {
            return arena_format(arena, "inlined it into %s", copies.items[i].within);
        }
    }
    return NULL;
}

/* As the program starts: whether it would be a waste of time to let it run. */
bool analysis_is_hopeless(struct analysis *analysis) {
    return analysis->subject_count == 0 && !analysis->may_load_more;
}

static bool explain_absence(struct analysis *analysis, const char *name, struct error *error) {
    const struct program_file *program = NULL;
    for (size_t i = 0; i < analysis->file_count; i++) {
        const struct program_file *file = analysis->files[i];
        if (bypass_in(&analysis->arena, file, name)) {
            return binary_function(file->binary, name, error) != NULL;
        }
        bool is_program = file->binary && !file->is_runtime &&
                          (file->is_static || binary_facts(file->binary)->interpreter);
        /* A script runs the system's programs before and after the user's. */
        if (is_program &&
            (!program || strncmp(file->path, "/usr/bin/", strlen("/usr/bin/")) != 0)) {
            program = file;
        }
    }
    if (!program || binary_imports(program->binary, name)) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "no file that the program loaded has one function %s; check that it starts, "
                    "and the spelling with nm -C",
                    name);
    }
    binary_function(program->binary, name, error);
    return FAIL_WITHIN(error, "%s is in no file that the program loaded: ", name);
}

static bool explain_silence(struct analysis *analysis, const struct subject *subject,
                            struct error *error) {
    const char *name = analysis->request.functions[subject->wanted];
    const char *path = subject->file->path;
    if (subject->symbol->kind == SYMBOL_INDIRECT) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "%s in %s only chooses among variants for each processor; trace a function "
                    "that calls it",
                    name, path);
    }
    const char *bypass = bypass_in(&analysis->arena, subject->file, name);
    if (bypass) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "%s was never called at its symbol: in %s the compiler %s; " KEEP_WHOLE_CURE,
                    name, path, bypass);
    }
    return FAIL(error, PHASM_ERROR_BINDING,
                "%s is in %s, but was never called; give the program an input that reaches it%s",
                name, path,
                subject->prototype ? "" : ", and if it may have been inlined, " KEEP_WHOLE_CURE);
}

static void note_limits(struct subject *subject) {
    struct arena *arena = &subject->tally.arena;
    const char *limits[] = {
        subject->prototype ? NULL
                           : arena_format(arena, "only work and impurities were traced: %s",
                                          subject->why_only_work),
        subject->tally.is_full ? "it touches more memory, or deeper, than a trace follows" : NULL,
        subject->hands_work_out && subject->was_among_threads
            ? "it may hand work to other threads, which a trace does not follow; trace with one, "
              "such as by OMP_NUM_THREADS=1"
            : NULL,
        subject->description.signature.is_variadic ? "its unnamed arguments were not traced" : NULL,
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (limits[i]) {
            subject_remark(subject, (struct remark){.kind = UNKNOWN_LIMIT, .text = limits[i]});
        }
    }
    if (subject->unreturned_calls > 0) {
        const char *text =
            arena_format(arena, "did not return from %" PRIu64 " of %" PRIu64 " calls",
                         subject->unreturned_calls, subject->description.work.calls);
        subject_remark(subject, (struct remark){.kind = IMPURE_EXIT, .text = text});
    }
}

static void take_means(struct work *work) {
    double *sums[] = {&work->float_flops, &work->double_flops,  &work->instructions,
                      &work->bytes_read,  &work->bytes_written, &work->distinct_bytes};
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        *sums[i] /= (double)work->calls;
    }
}

/* These still point into the debug information, which closes with the session. */
static void keep_names(struct description *description) {
    struct arena *arena = &description->arena;
    struct signature *signature = &description->signature;
    struct value *parameters =
        arena_copy(arena, signature->parameters, signature->parameter_count, sizeof *parameters);
    for (size_t i = 0; i <= signature->parameter_count; i++) {
        struct value *value = i < signature->parameter_count ? &parameters[i] : &signature->result;
        value->name = arena_string(arena, value->name);
        value->spelling = arena_string(arena, value->spelling);
    }
    signature->parameters = parameters;
    signature->name = arena_string(arena, signature->name);
    signature->symbol = arena_string(arena, signature->symbol);
    description->defined.file = arena_string(arena, description->defined.file);
}

bool analysis_describe(struct analysis *analysis, size_t wanted, struct description *description,
                       const char **warning, struct error *error) {
    const char *name = analysis->request.functions[wanted];
    struct subject *subject = choose(analysis, wanted);
    *warning = NULL;
    if (analysis->has_failed) {
        *error = analysis->failure;
        return false;
    }
    if (!subject) {
        return explain_absence(analysis, name, error);
    }
    if (subject->description.work.calls == 0) {
        return explain_silence(analysis, subject, error);
    }
    const char *bypass = bypass_in(&analysis->arena, subject->file, name);
    if (!subject->prototype) {
        *warning = arena_format(&analysis->arena, "its inputs and outputs are not known: %s",
                                subject->why_only_work);
    } else if (bypass) {
        *warning = arena_format(&analysis->arena,
                                "some calls may have been missed, since the compiler %s", bypass);
    }
    tally_describe(&subject->tally, &subject->description);
    subject_note_unreached(subject);
    note_limits(subject);
    take_means(&subject->description.work);
    keep_names(&subject->description);
    *description = subject->description;
    subject->description = (struct description){0};
    return true;
}
