/* Merges a description, prints it, and writes its binding and its wrapper. */
#include "cli/delivery.h"

#include "base/files.h"
#include "base/log.h"
#include "cli/description_text.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "discover/c_text.h"
#include "discover/description_json.h"
#include "discover/merge.h"
#include "discover/verdict.h"
#include "discover/wrapper.h"
#include "optics/binding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct delivery {
    struct bind_options options;
    struct description merged; /* of the files that --merge names; no evidence if there are none */
};

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

/* The value of the `index`th option given, if it is this one; else null. */
static const char *given_value(const struct invocation *invocation, size_t index, size_t option) {
    const struct given_option *given = &invocation->given[index];
    return given->option == &invocation->command->options[option] ? given->value : NULL;
}

static bool check_output(const struct invocation *invocation, size_t option, struct error *error) {
    const char *path = invocation->values[option];
    bool is_read = invocation->rest_count > 0 && file_is_same(path, invocation->rest[0]);
    for (size_t i = 1; i < invocation->argument_count; i++) {
        is_read = is_read || file_is_same(path, invocation->arguments[i]);
    }
    for (size_t i = 0; i < invocation->given_count; i++) {
        is_read = is_read || file_is_same(path, given_value(invocation, i, DELIVERY_MERGE));
    }
    return option_output(invocation, option, error) &&
           (!is_read || WRONG("%.200s is read by this command; write to another file", path));
}

static bool check_options(const struct invocation *invocation, struct bind_options *options,
                          struct error *error) {
    const char *const *values = invocation->values;
    if (invocation->given_count > COMMAND_MAX_GIVEN) {
        return WRONG("there are over %d options", COMMAND_MAX_GIVEN);
    }
    for (size_t i = 0; i < invocation->given_count; i++) {
        const char *length = given_value(invocation, i, DELIVERY_LENGTH);
        if (length && !strchr(length, '=')) {
            return WRONG("--length %.100s: use PATH=N, such as v=12 or v=n", length);
        }
    }
    if (values[DELIVERY_RENAME] && !values[DELIVERY_EMIT_C]) {
        return WRONG("--rename needs --emit-c");
    }
    if (file_is_same(values[DELIVERY_EMIT_BINDING], values[DELIVERY_EMIT_C])) {
        return WRONG("--emit-binding and --emit-c need a file each");
    }
    int max_length = 0;
    bool valid =
        option_integer(invocation, DELIVERY_MAX_LENGTH, 1, BINDING_MAX_VALUES, &max_length, error);
    options->max_length = (size_t)max_length;
    options->is_partial = values[DELIVERY_PARTIAL] != NULL;
    return valid && check_output(invocation, DELIVERY_EMIT_BINDING, error) &&
           check_output(invocation, DELIVERY_EMIT_C, error);
}

static bool merge_file(const char *path, struct description *merged, struct error *error) {
    struct description description = {0};
    bool done =
        description_read(path, &description, error) &&
        (description_merge(merged, &description, error) || FAIL_WITHIN(error, "%s: ", path));
    description_free(&description);
    return done;
}

/* A slip of the hand must not cost the user a source file. */
static bool check_replaceable(const char *path, struct error *error) {
    FILE *file = path ? fopen(path, "re") : NULL;
    char start[sizeof WRAPPER_OPENING] = "";
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        (void)fclose(file);
    }
    return !*start || *start == '{' || strcmp(start, WRAPPER_OPENING) == 0 ||
           FAIL(error, PHASM_ERROR_FILE,
                "%.200s exists, and phasm did not write it; remove it, or name another file", path);
}

/* Comes before the analysis, so that a mistake costs no time. */
static enum status prepare(const struct invocation *invocation, struct delivery *delivery) {
    struct error error;
    if (!check_options(invocation, &delivery->options, &error)) {
        return options_refuse(invocation->command, &error);
    }
    bool done = check_replaceable(invocation->values[DELIVERY_EMIT_C], &error) &&
                check_replaceable(invocation->values[DELIVERY_EMIT_BINDING], &error);
    for (size_t i = 0; done && i < invocation->given_count; i++) {
        const char *path = given_value(invocation, i, DELIVERY_MERGE);
        done = !path || merge_file(path, &delivery->merged, &error);
    }
    if (!done) {
        messages_fail(NULL, &error);
    }
    return done ? STATUS_DONE : STATUS_FAILED;
}

static bool merge_saved(const struct invocation *invocation, const struct description *saved,
                        struct description *description, struct error *error) {
    if (!saved->evidence) {
        return true;
    }
    const char *wanted = invocation->arguments[0];
    const char *name = saved->signature.name;
    size_t extra = strlen(wanted) > strlen(name) ? strlen(wanted) - strlen(name) : 0;
    if (!description->evidence &&
        (strcmp(wanted + extra, name) != 0 || (extra > 0 && wanted[extra - 1] != ':'))) {
        return WRONG("--merge: it describes %.100s, not %.100s", name, wanted);
    }
    return description_merge(description, saved, error) || FAIL_WITHIN(error, "--merge: ");
}

static bool set_lengths(const struct invocation *invocation, struct description *description,
                        struct error *error) {
    for (size_t i = 0; i < invocation->given_count; i++) {
        const char *given = given_value(invocation, i, DELIVERY_LENGTH);
        if (!given) {
            continue;
        }
        size_t before = strcspn(given, "=");
        struct span sides[] = {span_trimmed(given, before),
                               span_trimmed(given + before + 1, strlen(given + before + 1))};
        struct arena *arena = &description->arena;
        if (!description_set_length(
                description, arena_format(arena, "%.*s", (int)sides[0].length, sides[0].start),
                arena_format(arena, "%.*s", (int)sides[1].length, sides[1].start), error)) {
            return FAIL_WITHIN(error, "--length %.100s: ", given);
        }
    }
    return true;
}

/* Unless the user has accepted it, no binding is written that could be silently wrong. */
static bool check_trustworthy(const struct description *description, struct error *error) {
    if (description->remark_count == 0) {
        return true;
    }
    const struct remark *remark = description->remarks;
    for (size_t i = description->remark_count; i-- > 0;) {
        remark =
            remark_is_impurity(description->remarks[i].kind) ? &description->remarks[i] : remark;
    }
    return FAIL(
        error, PHASM_ERROR_BINDING,
        "no binding was written, since the function is %s (%.100s%s%.200s); settle that, or "
        "accept it with --partial",
        remark_is_impurity(remark->kind) ? "impure" : "not fully understood",
        remark->path ? remark->path : "", remark->path ? ": " : "", remark->text);
}

static void warn(const struct invocation *invocation, struct description *description,
                 const struct bind_options *options) {
    const char *name = description->signature.name;
    struct cautions cautions = description_cautions(&description->arena, description, options);
    for (size_t i = 0; invocation->values[DELIVERY_JSON] && i < cautions.count; i++) {
        log_message(PHASM_LOG_INFO, "%s: %s", name, cautions.lines[i]);
    }
    if (options->is_partial) {
        log_message(PHASM_LOG_INFO,
                    "%s: with --partial, a call that a model answers does only what is bound",
                    name);
    }
}

/* An earlier file that differs may hold the user's edits, so it stays under another name. */
static bool save(struct arena *arena, const char *path, const char *text, struct error *error) {
    struct error ignored;
    size_t size = 0;
    char *old = file_read(path, strlen(text), &size, &ignored);
    bool is_same = old && strcmp(old, text) == 0;
    free(old);
    struct stat status;
    if (!is_same && stat(path, &status) == 0 && status.st_size > 0) {
        const char *kept = NULL;
        for (unsigned number = 1; !kept || lstat(kept, &status) == 0; number++) {
            kept = arena_format(arena, "%s.~%u~", path, number);
        }
        if (rename(path, kept) != 0) {
            return FAIL_ERRNO(error, "cannot keep the earlier %.200s", path);
        }
        log_message(PHASM_LOG_INFO, "kept the earlier %s as %s", path, kept);
    }
    return file_replace(path, text, strlen(text), error);
}

/* Both texts are made before either is saved, so that a refusal leaves no pair that differs. */
static bool write_files(const struct invocation *invocation, struct description *description,
                        const struct bind_options *options, struct error *error) {
    const char *binding_path = invocation->values[DELIVERY_EMIT_BINDING];
    struct wrapper_options wrapping = {*options, invocation->values[DELIVERY_EMIT_C],
                                       invocation->values[DELIVERY_RENAME] != NULL};
    if (!binding_path && !wrapping.path) {
        return true;
    }
    wrapping.bind.is_for_c = wrapping.path != NULL; /* so that the two files mean the same */
    bool done = options->is_partial || check_trustworthy(description, error);
    char *binding =
        done && binding_path ? description_to_binding(description, &wrapping.bind, error) : NULL;
    done = done && (binding || !binding_path);
    char *code =
        done && wrapping.path ? description_to_wrapper(description, &wrapping, error) : NULL;
    done = done && (code || !wrapping.path) &&
           (!binding || save(&description->arena, binding_path, binding, error)) &&
           (!code || save(&description->arena, wrapping.path, code, error));
    if (done) {
        warn(invocation, description, options);
    }
    if (done && code) {
        log_message(PHASM_LOG_INFO, "wrote %s, which opens with how to link it", wrapping.path);
    }
    free(binding);
    free(code);
    return done;
}

static bool print(const struct invocation *invocation, const struct description *description,
                  const struct bind_options *options, struct error *error) {
    if (!invocation->values[DELIVERY_JSON]) {
        return description_print(description, options, error);
    }
    struct json_writer writer = description_to_json(description);
    return output_json(&writer, error);
}

static enum status finish(const struct invocation *invocation, const struct delivery *delivery,
                          struct description *description) {
    struct error error;
    bool done = merge_saved(invocation, &delivery->merged, description, &error) &&
                set_lengths(invocation, description, &error);
    if (done) {
        description_sort(description);
        description_note_unbindable(description, &delivery->options);
        done = print(invocation, description, &delivery->options, &error);
        (void)fflush(stdout); /* so that a refusal comes after what it refers to */
    }
    done = done && write_files(invocation, description, &delivery->options, &error);
    if (!done) {
        messages_fail(description->signature.name, &error);
    }
    return done ? STATUS_DONE : STATUS_FAILED;
}

enum status deliver(const struct invocation *invocation, describer *describe, const void *context) {
    struct error error;
    struct delivery delivery = {0};
    struct description description = {0};
    enum status status = prepare(invocation, &delivery);
    if (status == STATUS_DONE && describe(invocation, context, &description, &error)) {
        status = finish(invocation, &delivery, &description);
    } else if (status == STATUS_DONE) {
        messages_fail(NULL, &error);
        status = STATUS_FAILED;
    }
    description_free(&description);
    description_free(&delivery.merged);
    return status;
}
