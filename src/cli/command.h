/* A subcommand of `phasm`: a table of options, and a function. commands.c lists them all. Parsing,
 * help, the manual page and completion all come from these tables. */
#ifndef PHASM_CLI_COMMAND_H
#define PHASM_CLI_COMMAND_H

#include "base/settings.h"

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2
};

enum {
    COMMAND_MAX_OPTIONS = 32,
    COMMAND_MAX_GIVEN = 256
};

/* A placeholder names what may be typed, with | between alternatives. One in small letters stands
 * for itself. Completion also knows NAME, of a surrogate; VERSION, of its model; FILE, FOLDER and
 * PROGRAM. */

struct option {
    const char *name;    /* without the dashes; one of a single letter is typed with one */
    const char *value;   /* a placeholder; null for a flag; "[=...]" if it may be left out */
    const char *setting; /* the one that it overrides, or null */
    const char *help;    /* null hides it */
};

#define DEVICES "cpu|cuda|cuda:N"

#define OPTION_DIRECTORY                                                                           \
    { "dir", "FOLDER", "PHASM_DIR", "where the surrogates' folders are" }
#define OPTION_TOLERANCE                                                                           \
    {                                                                                              \
        "tolerance", "SHARE", "PHASM_TOLERANCE",                                                   \
            "of an output's standard deviation, if it declares none"                               \
    }
#define OPTION_PROMISE                                                                             \
    { "promise", "SHARE", "PHASM_PROMISE", "of answered calls, to be within tolerance" }
#define OPTION_DEVICE                                                                              \
    { "device", DEVICES, "PHASM_DEVICE", "where the model runs" }
#define OPTION_ACTIVATION                                                                          \
    { "activation", "silu|tanh|relu|gelu|sigmoid|linear", NULL, "of the hidden layers" }
#define OPTION_CONVENTION                                                                          \
    { "convention", "WORDS", NULL, "how the model is called, such as \"flat batched\"" }
#define OPTION_JSON                                                                                \
    { "json", NULL, NULL, "print the results as JSON" }

struct given_option {
    const struct option *option;
    const char *value;
};

struct invocation {
    const struct command *command;
    const char *values[COMMAND_MAX_OPTIONS];      /* by option; null if not given; "" for a flag */
    struct given_option given[COMMAND_MAX_GIVEN]; /* in order, for options that may be repeated */
    size_t given_count;                           /* over COMMAND_MAX_GIVEN if some were lost */
    char **arguments;
    size_t argument_count;
    char **rest; /* the words after --, ending with null, for a command that takes them */
    size_t rest_count;
    bool wants_help;
    struct settings settings; /* with the options applied */
    char *directory;          /* PHASM_DIR, absolute */
};

struct command {
    const char *name;
    const char *arguments; /* as help shows them */
    size_t most_arguments;
    bool takes_rest; /* the words after -- are a program's, or a compiler's */
    struct {
        const char *first;
        const char *later;
        const char *rest; /* the first word after -- */
    } placeholders;       /* of the arguments, for completion; each may be null */
    const char *summary;
    const char *description;
    const struct option *options;
    size_t option_count;
    enum status (*run)(const struct invocation *invocation);
    /* Null, or whether the library started this process and reads its messages. */
    bool (*is_child)(const struct invocation *invocation);
};

extern const struct command console_command;
extern const struct command discover_command;
extern const struct command export_command;
extern const struct command import_command;
extern const struct command info_command;
extern const struct command predict_command;
extern const struct command profile_command;
extern const struct command pull_command;
extern const struct command push_command;
extern const struct command report_command;
extern const struct command roofline_command;
extern const struct command run_command;
extern const struct command trace_command;
extern const struct command train_command;
extern const struct command use_command;

/* In the order of the help, ending with null. */
extern const struct command *const commands[];

/* Null if there is none of that name. */
const struct command *command_find(const char *name);

#endif
