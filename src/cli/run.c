/* phasm run: starts a built program with functions replaced, or open to a console. */
#include "agent/supervisor/repeats.h"
#include "agent/supervisor/service.h"
#include "cli/messages.h"
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    REPLACE,
    BINDING,
    HEADER,
    CONSOLE,
    DIRECTORY,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [REPLACE] = {"replace", "FUNCTION", NULL, "route its calls through phasm; may be repeated"},
    [BINDING] = {"binding", "FILE", NULL, "its binding, or the JSON of phasm discover or trace"},
    [HEADER] = {"header", "FILE", NULL, "a header that declares it"},
    [CONSOLE] = {"console", NULL, NULL, "let phasm console steer the program"},
    [DIRECTORY] = OPTION_DIRECTORY,
};

static bool add_target(struct targets *targets, struct replace_wish wish,
                       const struct replace_wish *usual, struct error *error) {
    if (!wish.binding && !wish.header) {
        wish = (struct replace_wish){wish.function, usual->binding, usual->header};
    }
    size_t count = targets->count;
    size_t number = 0;
    return targets_add(targets, &wish, &number, error) &&
           (number == count || WRONG("--replace %.200s is given twice", wish.function));
}

/* A file is for the --replace before it. One that comes before them all is for those without. */
static bool read_targets(const struct invocation *invocation, struct targets *targets,
                         struct error *error) {
    struct replace_wish usual = {0};
    struct replace_wish wish = {0};
    for (size_t i = 0; i < invocation->given_count; i++) {
        const struct given_option *given = &invocation->given[i];
        ptrdiff_t option = given->option - options;
        struct replace_wish *owner = wish.function ? &wish : &usual;
        const char **file = option == BINDING ? &owner->binding : &owner->header;
        if (option == REPLACE) {
            if (wish.function && !add_target(targets, wish, &usual, error)) {
                return false;
            }
            wish = (struct replace_wish){.function = given->value};
        } else if (option == BINDING || option == HEADER) {
            if (*file) {
                return WRONG("--%s is given twice for one function; put each after its --replace",
                             given->option->name);
            }
            *file = given->value;
        }
    }
    return wish.function ? add_target(targets, wish, &usual, error)
                         : (!usual.binding && !usual.header) ||
                               WRONG("--binding and --header need a --replace");
}

static bool check_usage(const struct invocation *invocation, struct error *error) {
    if (invocation->rest_count == 0 || invocation->argument_count > 0) {
        return WRONG("give the program and its arguments after --");
    }
    if (invocation->given_count > COMMAND_MAX_GIVEN) {
        return WRONG("one run can replace at most %d functions", MOST_FUNCTIONS);
    }
    return invocation->values[REPLACE] || invocation->values[CONSOLE] ||
           WRONG("give --replace FUNCTION, --console or both");
}

/* A function may be looked for only hours into the run, which is too late to learn of these. */
static bool check_files(const struct targets *targets, struct error *error) {
    for (size_t i = 0; i < targets->count; i++) {
        const char *paths[] = {targets->items[i].wish.binding, targets->items[i].wish.header};
        for (size_t k = 0; k < COUNT_OF(paths); k++) {
            if (paths[k] && access(paths[k], R_OK) != 0) {
                return FAIL_ERRNO(error, "cannot read %s", paths[k]);
            }
        }
    }
    return true;
}

/* A console alone needs no plugin. */
static bool check_program(struct targets *targets, const char *path, struct error *error) {
    return targets_equip(targets, error) ? targets->plugin->check_program(path, error)
                                         : targets->count == 0;
}

/* The folder is passed on in full, since a script may go elsewhere before it starts the program. */
static bool set_environment(const struct invocation *invocation, struct program *program,
                            struct error *error) {
    const char *const *values = invocation->values;
    const char *console = invocation->settings.console == CONSOLE_PAUSED ? "pause" : "1";
    return program_preload_agent(program, error) &&
           (!values[CONSOLE] || program_set(program, CONSOLE_VARIABLE, console, error)) &&
           (!(values[REPLACE] || values[DIRECTORY]) ||
            program_set(program, "PHASM_DIR", invocation->directory, error));
}

static bool may_have_captured(const struct invocation *invocation, const char *name) {
    phasm_mode mode;
    settings_mode(&invocation->settings, name, &mode);
    return invocation->values[CONSOLE] || mode == PHASM_MODE_CAPTURE || mode == PHASM_MODE_TRAIN ||
           mode == PHASM_MODE_ADAPT;
}

/* Returns whether every function that was asked for at the start was replaced. */
static bool report(const struct invocation *invocation, const struct service *service) {
    bool has_all = true;
    for (size_t i = 0; i < service->targets->count; i++) {
        const struct target *target = &service->targets->items[i];
        bool was_replaced = service->board->replaced[i];
        bool was_named = i < service->board->function_count;
        uint64_t calls = service_calls(service, i);
        if (calls > 0 || (!service->refused_program && (was_named || was_replaced))) {
            target_report(target, was_replaced, calls);
        }
        if (calls > 0 && may_have_captured(invocation, target->name)) {
            repeats_check(target->folder, target->binding);
        }
        has_all &= was_replaced || !was_named;
    }
    return has_all;
}

static enum status supervise(const struct invocation *invocation, struct targets *targets,
                             int *wait_status) {
    struct program program;
    struct service service = {0};
    struct error error;
    bool started = program_open(&program, invocation->rest, &error) &&
                   check_files(targets, &error) && check_program(targets, program.path, &error) &&
                   set_environment(invocation, &program, &error) &&
                   service_open(&service, targets, &program, &error) &&
                   program_start(&program, &error);
    if (started) {
        program_give_streams();
        targets->private_folder = program.folder;
        service_run(&service, &program);
    } else {
        messages_fail(NULL, &error);
    }
    bool has_all = started && report(invocation, &service);
    program_close(&program);
    service_close(&service);
    *wait_status = program.wait_status;
    return started && (has_all || !invocation->settings.strict || *wait_status != 0)
               ? STATUS_DONE
               : STATUS_FAILED;
}

static enum status run(const struct invocation *invocation) {
    struct targets targets = {.directory = invocation->directory, .complain = messages_fail};
    struct error error;
    int wait_status = 0;
    enum status status =
        check_usage(invocation, &error) && read_targets(invocation, &targets, &error)
            ? supervise(invocation, &targets, &wait_status)
            : options_refuse(invocation->command, &error);
    targets_free(&targets);
    return status == STATUS_DONE ? (enum status)program_pass_on(wait_status) : status;
}

const struct command run_command = {
    .name = "run",
    .arguments = "-- PROGRAM [ARGUMENT...]",
    .most_arguments = SIZE_MAX,
    .takes_rest = true,
    .placeholders = {.rest = "PROGRAM"},
    .summary = "replace functions of a built program, or open it to a console",
    .description =
        "Runs the program with each function's calls routed through a surrogate of that name, in\n"
        "the mode that PHASM_CALL_MODE sets. A --binding or --header is for the --replace before\n"
        "it; without one, phasm assumes a binding from the debug information. The streams, the\n"
        "signals and the exit status are the program's.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
