/* Turns what the tracer saw happen into remarks, each with its chain of calls. */
#include "base/text.h"
#include "discover/trace/analysis.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>

struct scene {
    struct subject *subject;
    const struct process *process;
    const uint64_t *sites;
    size_t site_count;
};

void subject_remark(struct subject *subject, struct remark remark) {
    remark.evidence = FROM_TRACE;
    remark.at = remark.at.file ? remark.at : subject->description.defined;
    description_add_remark(&subject->description, &remark);
}

static const struct binary_symbol *symbol_at(const struct process *process, uint64_t address) {
    const struct mapped_file *mapped = process_file_at(process, address);
    return mapped ? binary_symbol_at(mapped->file->binary, address - mapped->bias) : NULL;
}

static void add_links(const struct scene *scene, uint64_t site, struct chain_link **links,
                      size_t *count) {
    struct arena *arena = &scene->subject->tally.arena;
    const struct mapped_file *mapped = process_file_at(scene->process, site);
    struct binary_frames frames = binary_frames_at(mapped->file->binary, site - mapped->bias);
    const struct binary_symbol *symbol = symbol_at(scene->process, site);
    for (size_t i = 0; i < frames.count; i++) {
        ARENA_APPEND(arena, *links, *count, frames.items[i]);
    }
    if (frames.count == 0 && symbol) {
        ARENA_APPEND(arena, *links, *count,
                     (struct chain_link){.function = symbol_display_name(arena, symbol->name)});
    }
}

static void remark(const struct scene *scene, enum remark_kind kind, const char *text) {
    struct subject *subject = scene->subject;
    const char *name = subject->description.signature.name;
    struct chain_link *links = NULL;
    size_t count = 0;
    /* A function that ends by jumping to another leaves no call on the stack. */
    ARENA_APPEND(&subject->tally.arena, links, count,
                 (struct chain_link){name, subject->description.defined});
    for (size_t i = 0; i < scene->site_count; i++) {
        if (!process_is_foreign(scene->process, subject, scene->sites[i])) {
            add_links(scene, scene->sites[i], &links, &count);
        }
    }
    size_t repeated = count > 1 && strcmp(links[1].function, name) == 0;
    subject_remark(subject, (struct remark){.kind = kind,
                                            .text = text,
                                            .at = links[count - 1].at,
                                            .chain = links + repeated,
                                            .chain_length = count - repeated});
}

static bool is_from_user(const struct scene *scene) {
    return scene->site_count > 0 &&
           !process_is_foreign(scene->process, scene->subject, scene->sites[scene->site_count - 1]);
}

static void take_code(const struct scene *scene, const struct trace_event *event) {
    static const char *const to_threads[] = {"GOMP_parallel", "GOMP_task", "__kmpc_fork_call"};
    struct subject *subject = scene->subject;
    const struct mapped_file *mapped = process_file_at(scene->process, event->value);
    if (!mapped) {
        return;
    }
    uint64_t address = event->value - mapped->bias;
    bool is_foreign = process_is_foreign(scene->process, subject, event->value);
    if (!is_foreign) {
        ARENA_APPEND(&subject->tally.arena, subject->reached, subject->reached_count,
                     (struct reached_code){mapped->file, address, event->size});
    }
    const struct binary_symbol *symbol =
        is_from_user(scene) ? binary_symbol_at(mapped->file->binary, address) : NULL;
    if (!symbol || symbol->address != address) {
        return;
    }
    enum remark_kind kind;
    subject->hands_work_out |= text_starts_with_any(symbol->name, to_threads, COUNT_OF(to_threads));
    /* The user's own function called `time` is read like any other. */
    if ((is_foreign || mapped->file != subject->file) &&
        impurity_of_function(symbol->name, &kind)) {
        struct arena *arena = &subject->tally.arena;
        remark(scene, kind,
               arena_format(arena, "calls %s", symbol_display_name(arena, symbol->name)));
    }
}

static void take_system_call(const struct scene *scene, uint64_t number) {
    if (number == SYS_sysinfo && !is_from_user(scene)) {
        return; /* qsort asks how much memory there is, to choose its method */
    }
    struct arena *arena = &scene->subject->tally.arena;
    enum remark_kind kind = IMPURE_SYSTEM_CALL;
    const char *name = system_call_name(number, &kind);
    scene->subject->hands_work_out |=
        name && (text_starts_with(name, "clone") || strcmp(name, "futex") == 0);
    remark(scene, kind,
           name ? arena_format(arena, "makes the system call %s", name)
                : arena_format(arena, "makes system call %" PRIu64, number));
}

/* A runtime also keeps blocks for itself, such as the buffer of a stream. */
static bool is_users_block(const struct scene *scene) {
    static const char *const allocators[] = {"_Zn",     "_Zd",          "strdup",   "__strdup",
                                             "strndup", "reallocarray", "__strndup"};
    const struct binary_symbol *caller =
        scene->site_count ? symbol_at(scene->process, scene->sites[scene->site_count - 1]) : NULL;
    return is_from_user(scene) ||
           (caller && text_starts_with_any(caller->name, allocators, COUNT_OF(allocators)));
}

void subject_take_event(struct subject *subject, const struct process *process,
                        const struct trace_event *event, const uint64_t *sites, size_t site_count) {
    struct scene scene = {subject, process, sites, site_count};
    if (event->kind == EVENT_CODE) {
        take_code(&scene, event);
    } else if (event->kind == EVENT_SYSTEM_CALL) {
        take_system_call(&scene, event->value);
    } else if (event->kind == EVENT_CLOCK && is_from_user(&scene)) {
        remark(&scene, IMPURE_TIME, "reads the processor's clock");
    } else if (event->kind == EVENT_RANDOM) {
        remark(&scene, IMPURE_RANDOM, "draws a random number from the processor");
    } else if (event->kind == EVENT_ESCAPE && is_users_block(&scene)) {
        remark(&scene, IMPURE_ALLOCATION, "allocates a heap block that outlives the call");
    } else if (event->kind == EVENT_RELEASE && is_users_block(&scene)) {
        remark(&scene, IMPURE_ALLOCATION, "frees a heap block from before the call");
    }
}
