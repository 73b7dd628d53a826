/* Each file is inspected once for each function, however many processes load it. */
#include "agent/supervisor/targets.h"

#include "agent/supervisor/plan.h"
#include "base/installation.h"
#include "base/log.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

bool targets_equip(struct targets *targets, struct error *error) {
    static const struct plugin_request request = {"inspect", "libdw or Zydis",
                                                  "libdw-dev and libzydis-dev", "", RTLD_LOCAL};
    return targets->plugin || (targets->plugin = installation_plugin(&request, error));
}

/* "physics::flux(double)" becomes "physics.flux.double". */
static const char *surrogate_name(struct arena *arena, const char *function) {
    char *name = arena_allocate(arena, strlen(function) + 1, 1);
    size_t length = 0;
    for (const char *rest = function; *(rest += strcspn(rest, PLAIN_CHARACTERS));) {
        size_t word = strspn(rest, PLAIN_CHARACTERS);
        length += (size_t)sprintf(name + length, "%s%.*s", length ? "." : "", (int)word, rest);
        rest += word;
    }
    const int hash_digits = 16;
    return length <= BINDING_MAX_NAME
               ? name
               : arena_format(arena, "%.*s-%0*" PRIx64, BINDING_MAX_NAME - hash_digits - 1, name,
                              hash_digits, text_hash(0, function));
}

bool targets_add(struct targets *targets, const struct replace_wish *wish, size_t *number,
                 struct error *error) {
    struct arena *arena = &targets->arena;
    const char *name = surrogate_name(arena, wish->function);
    if (!name[0]) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "\"%.100s\" is not the name of a function",
                    wish->function);
    }
    for (*number = 0;
         *number < targets->count && strcmp(targets->items[*number].name, name) != 0;) {
        ++*number;
    }
    if (*number == MOST_FUNCTIONS) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "one run can replace at most %d functions",
                    MOST_FUNCTIONS);
    }
    struct target *target = &targets->items[*number];
    if (*number < targets->count && strcmp(target->wish.function, wish->function) != 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "%.200s and %.200s would share the surrogate %s; name one by its symbol",
                    target->wish.function, wish->function, name);
    }
    targets->count += *number == targets->count;
    target->wish = (struct replace_wish){arena_string(arena, wish->function),
                                         arena_string(arena, wish->binding),
                                         arena_string(arena, wish->header)};
    target->name = name;
    target->folder = arena_format(arena, "%s/%s", targets->directory, name);
    target->decisions = NULL;
    target->decision_count = 0;
    return true;
}

static void inspect(const struct targets *targets, const struct target *target, const char *object,
                    struct reply *reply) {
    const struct replace_wish *wish = &target->wish;
    const struct replace_request request = {wish->function, wish->binding, wish->header,
                                            target->folder};
    struct replacement replacement = {0};
    reply->outcome = targets->plugin->inspect(object, &request, &replacement, &reply->error);
    if (reply->outcome == INSPECTION_READY &&
        !plan_save(&replacement, targets->private_folder, targets->plan_count, &reply->error)) {
        reply->outcome = INSPECTION_REFUSED;
    }
    snprintf(reply->notes, sizeof reply->notes, "%s",
             replacement.assumptions ? replacement.assumptions : "");
    arena_free(&replacement.arena);
}

/* In a child, since the program would end with the supervisor if a file crashed its reader. */
static bool inspect_apart(const struct targets *targets, const struct target *target,
                          const char *object, struct reply *reply) {
    struct reply *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return FAIL_MEMORY(&reply->error);
    }
    pid_t child = fork();
    if (child == 0) {
        inspect(targets, target, object, shared);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    bool done = (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child) ||
                FAIL_ERRNO(&reply->error, "cannot start a process to read %s", object);
    done = done && (status == 0 ||
                    FAIL(&reply->error, PHASM_ERROR_FILE,
                         "reading %s crashed, or ran out of memory; try a build without debug "
                         "information, and give a binding with --binding",
                         object));
    if (done) {
        *reply = *shared;
    }
    munmap(shared, sizeof *shared);
    return done;
}

static bool adopt_binding(struct targets *targets, struct target *target, struct error *error) {
    struct binding *binding =
        binding_read(arena_format(&targets->arena, PLAN_BINDING_PATH, targets->private_folder,
                                  targets->plan_count),
                     error);
    if (binding) {
        binding_free(target->binding);
        target->binding = binding;
    }
    return binding != NULL;
}

static void decide(struct targets *targets, struct target *target, const char *object,
                   struct decision *decision) {
    struct reply reply = {0};
    bool decided =
        targets_equip(targets, &reply.error) && inspect_apart(targets, target, object, &reply) &&
        (reply.outcome != INSPECTION_READY || adopt_binding(targets, target, &reply.error));
    decision->outcome = decided ? reply.outcome : INSPECTION_REFUSED;
    bool is_ready = decision->outcome == INSPECTION_READY;
    decision->plan_number = is_ready ? targets->plan_count++ : 0;
    decision->text = arena_string(&targets->arena, is_ready ? reply.notes : reply.error.text);
}

static const struct decision *recall(const struct target *target, const struct stat *file) {
    for (size_t i = 0; i < target->decision_count; i++) {
        const struct stat *known = &target->decisions[i].file;
        if (known->st_dev == file->st_dev && known->st_ino == file->st_ino &&
            known->st_size == file->st_size && known->st_ctim.tv_sec == file->st_ctim.tv_sec &&
            known->st_ctim.tv_nsec == file->st_ctim.tv_nsec) {
            return &target->decisions[i];
        }
    }
    return NULL;
}

static void announce(struct targets *targets, struct target *target, const struct request *request,
                     const char *lines) {
    if (target->object && strcmp(target->object, request->object) != 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: %s and %s both define it, and now share one surrogate",
                    target->name, target->object, request->object);
    }
    target->object = arena_string(&targets->arena, request->object);
    while (*lines && !request->is_further) {
        size_t length = strcspn(lines, "\n");
        log_message(PHASM_LOG_INFO, "%.*s", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void targets_inspect(struct targets *targets, const struct request *request, struct reply *reply) {
    struct target *target = &targets->items[request->function];
    struct decision decision = {0};
    if (stat(request->object, &decision.file) != 0) {
        reply->outcome = INSPECTION_ABSENT;
        error_set_errno(&reply->error, "cannot read %s", request->object);
        return;
    }
    const struct decision *known = recall(target, &decision.file);
    if (known) {
        decision = *known;
    } else {
        decide(targets, target, request->object, &decision);
        ARENA_APPEND(&targets->arena, target->decisions, target->decision_count, decision);
    }
    reply->outcome = decision.outcome;
    reply->number = decision.plan_number;
    if (decision.outcome == INSPECTION_READY) {
        snprintf(reply->notes, sizeof reply->notes, "%s", decision.text);
        if (!known) {
            announce(targets, target, request, decision.text);
        }
        return;
    }
    if (decision.outcome == INSPECTION_ABSENT && (request->is_program || !target->absence)) {
        target->absence = decision.text;
    }
    error_set(&reply->error, PHASM_ERROR_BINDING, "%s%s",
              decision.outcome == INSPECTION_ABSENT ? "no loaded file defines it: " : "",
              decision.outcome == INSPECTION_ABSENT ? target->absence : decision.text);
}

void targets_refuse(struct targets *targets, const struct request *request) {
    struct target *target = &targets->items[request->function];
    if (!target->refusal || strcmp(target->refusal, request->text) != 0) {
        target->refusal = arena_string(&targets->arena, request->text);
        struct error error;
        error_set(&error, PHASM_ERROR_BINDING, "%s%s", request->text,
                  request->ends_process ? "" : ". Calling the original.");
        targets->complain(arena_format(&targets->arena, "cannot replace %s", target->wish.function),
                          &error);
    }
}

void target_await(struct target *target) {
    if (!target->is_awaited) {
        log_message(PHASM_LOG_INFO,
                    "%s: no file defines it so far, so phasm is waiting for a library or a program "
                    "that comes later; if none will, check its spelling with nm -C, and that its "
                    "file is not stripped",
                    target->name);
    }
    target->is_awaited = true;
}

void target_report(const struct target *target, bool was_replaced, uint64_t calls) {
    const char *name = target->name;
    if (calls > 0) {
        log_message(PHASM_LOG_INFO, "%s: saw %" PRIu64 " call%s", name, calls,
                    calls == 1 ? "" : "s");
    } else if (was_replaced) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: saw no calls in %s; if this run needs the function, its callers "
                    "have copies of their own, so compile them with -fno-inline",
                    name, target->object);
    } else if (target->refusal) {
        log_message(PHASM_LOG_ERROR, "%s: warning: saw no calls, since it was not replaced", name);
    } else if (target->absence) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: saw no calls, since no file that was loaded defines it: %s", name,
                    target->absence);
    } else {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: saw no calls, since the agent never started in the program",
                    name);
    }
}

void targets_free(struct targets *targets) {
    for (size_t i = 0; i < targets->count; i++) {
        binding_free(targets->items[i].binding);
    }
    arena_free(&targets->arena);
}
