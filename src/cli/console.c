/* phasm console: steers a running program, from a terminal or a script. */
#include "cli/console.h"

#include "cli/messages.h"
#include "cli/options.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_WAIT_SECONDS 2.0
#define LONGEST_WAIT_SECONDS 1e6

enum {
    COMMAND,
    SCRIPT,
    WAIT,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [COMMAND] = {"c", "COMMAND", NULL, "run this command, and read no others; may be repeated"},
    [SCRIPT] = {"script", "FILE", NULL, "read the commands from this file"},
    [WAIT] = {"wait", "S", NULL, "for the program to start; 2 seconds by default"},
    [JSON] = {"json", NULL, NULL, "print each reply as a line of JSON"},
};

struct console {
    const struct invocation *invocation;
    struct client client;
    bool has_quit;
};

/* A reply that says "ok", or all null. */
static struct console_reply ask(struct console *console, struct span line, struct error *error) {
    struct console_reply reply = client_ask(&console->client, line, error);
    if (reply.text && !cJSON_IsTrue(cJSON_GetObjectItem(reply.document, "ok"))) {
        const char *cause = json_text_in(reply.document, "error");
        error_set(error, PHASM_ERROR_ARGUMENT, "%s", cause ? cause : "the reply is damaged");
        reply_free(reply);
        return (struct console_reply){0};
    }
    return reply;
}

static struct console_reply train(struct console *console, const struct statement *statement,
                                  struct error *error) {
    struct console_reply prepared = ask(console, (struct span){"train", strlen("train")}, error);
    unsigned version = prepared.text ? console_train(prepared.document, statement, error) : 0;
    reply_free(prepared);
    char line[sizeof "use 4294967295"];
    int length = snprintf(line, sizeof line, "use %u", version);
    return version ? ask(console, (struct span){line, (size_t)length}, error)
                   : (struct console_reply){0};
}

static bool carry_out(struct console *console, struct span line, struct error *error) {
    struct statement statement;
    if (!statement_parse(line, &statement, error)) {
        return false;
    }
    console->has_quit = statement.verb == VERB_QUIT;
    if (statement.verb == VERB_NONE || console->has_quit) {
        return true;
    }
    struct console_reply reply = statement.verb == VERB_HELP
                                     ? reply_parse(console_help(statement.topic), error)
                                 : statement.verb == VERB_TRAIN ? train(console, &statement, error)
                                                                : ask(console, line, error);
    bool done = reply.text != NULL;
    if (done && console->invocation->values[JSON]) {
        puts(reply.text);
    } else if (done) {
        done = console_print(reply.document, error);
    }
    reply_free(reply);
    return done;
}

/* `place` is that of the line in a script, or null. */
static bool obey(struct console *console, struct span line, const char *place) {
    struct error error;
    bool done = carry_out(console, line, &error);
    if (!done && console->invocation->values[JSON]) {
        struct json_writer writer = {0};
        cJSON *reply = json_add_object(&writer, NULL, NULL);
        json_add_bool(&writer, reply, "ok", false);
        json_add_string(&writer, reply, "error", error.text);
        char *text = json_finish(&writer, false);
        puts(text ? text : "{\"ok\":false,\"error\":\"out of memory\"}");
        free(text);
    }
    if (!done) {
        messages_fail(place, &error);
    }
    /* With nobody to read the results, a script must not go on changing the program. */
    return fflush(stdout) == 0 && done;
}

static bool obey_options(struct console *console) {
    const struct invocation *invocation = console->invocation;
    bool done = true;
    for (size_t i = 0; done && !console->has_quit && i < invocation->given_count; i++) {
        const struct given_option *given = &invocation->given[i];
        done = given->option != &options[COMMAND] ||
               obey(console, (struct span){given->value, strlen(given->value)}, NULL);
    }
    return done;
}

static void on_interrupt(int number) {
    (void)number;
}

/* A person sees a failure and goes on. A script stops at its first. */
static bool obey_input(struct console *console, struct console_input *input) {
    if (input->is_terminal) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
        fprintf(stderr, "This is the console of process %d. `help` lists the commands.\n",
                console->client.process);
        obey(console, (struct span){"list", strlen("list")}, NULL);
    }
    struct error error = {.result = PHASM_OK};
    bool done = true;
    for (struct span line;
         done && !console->has_quit && (line = console_input_read(input, &error)).start;) {
        char *place =
            input->is_terminal ? NULL : text_format("%s:%zu", input->name, input->line_number);
        done =
            obey(console, line, place) || (input->is_terminal && console->client.connection >= 0);
        free(place);
    }
    if (error.result != PHASM_OK) {
        messages_fail(NULL, &error);
    }
    return done && error.result == PHASM_OK;
}

/* Commands on the command line are checked before the first changes anything. */
static bool check_usage(const struct invocation *invocation, double *wait, struct error *error) {
    if (invocation->values[COMMAND] && invocation->values[SCRIPT]) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "give -c or --script, but not both");
    }
    if (invocation->given_count > COMMAND_MAX_GIVEN) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "for more than %d commands, use --script",
                    COMMAND_MAX_GIVEN);
    }
    for (size_t i = 0; i < invocation->given_count; i++) {
        const struct given_option *given = &invocation->given[i];
        struct statement statement;
        if (given->option == &options[COMMAND] &&
            !statement_parse((struct span){given->value, strlen(given->value)}, &statement,
                             error)) {
            return false;
        }
    }
    return option_number(invocation, WAIT, 0, LONGEST_WAIT_SECONDS, wait, error);
}

static enum status run(const struct invocation *invocation) {
    struct error error;
    double wait = USUAL_WAIT_SECONDS;
    if (!check_usage(invocation, &wait, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *const *values = invocation->values;
    struct console console = {invocation, .client.connection = -1};
    struct console_input input = {0};
    bool opened =
        (values[COMMAND] || console_input_open(&input, values[SCRIPT], &console.client, &error)) &&
        client_open(&console.client, &invocation->settings,
                    invocation->argument_count ? invocation->arguments[0] : NULL, wait, &error);
    if (!opened) {
        messages_fail(NULL, &error);
    }
    bool done = opened && (values[COMMAND] ? obey_options(&console) : obey_input(&console, &input));
    client_close(&console.client);
    console_input_close(&input);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command console_command = {
    .name = "console",
    .arguments = "[PROCESS | PROGRAM]",
    .most_arguments = 1,
    .summary = "pause, inspect and steer the surrogates of a running program",
    .description =
        "Talks to a program that `phasm run --console` started, or a linked one that has\n"
        "PHASM_CONSOLE=1. If there are several, give its number or its name. Commands come from\n"
        "stdin, and `help` lists them. A script stops at the first that fails. The program goes\n"
        "on when the console ends.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
