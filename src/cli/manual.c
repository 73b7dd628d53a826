/* Writes the manual page from the table of subcommands, between fixed sections. */
#include "cli/manual.h"

#include "base/modes.h"
#include "cli/options.h"

#include <stdio.h>

static const char opening[] =
    ".TH PHASM 1 \"\" \"phasm " PHASM_VERSION "\" \"User Commands\"\n"
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "phasm \\- swap an expensive function for a neural surrogate\n"
    ".SH SYNOPSIS\n"
    ".B phasm\n"
    ".IR COMMAND \" [\" OPTION \"...] [\" ARGUMENT ...]\n"
    ".br\n"
    ".B phasm\n"
    ".RI [ COMMAND ]\n"
    ".B \\-\\-help\n"
    ".br\n"
    ".B phasm \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "A program that uses libphasm records the calls of a function, and later has a small\n"
    "network answer them.\n"
    "The original function runs whenever the network is not sure.\n"
    "This command trains, judges and shares those models.\n"
    "It also finds the functions that are worth replacing, and replaces them in a built program.\n"
    ".PP\n"
    ".I NAME\n"
    "is a surrogate's name.\n"
    "A\n"
    ".I SHARE\n"
    "is written as 0.005 or 0.5%, and a\n"
    ".I SIZE\n"
    "as 500M or 20G.\n"
    "An option's value follows a space or an equals sign.\n"
    "Results go to standard output, and messages to standard error.\n"
    ".SH COMMANDS\n";

static const char environment[] =
    ".SH ENVIRONMENT\n"
    "An option overrides the variable that is named beside it.\n"
    "A program reads the same variables, and others, such as these.\n"
    ".TP\n"
    ".B PHASM_STRICT\n"
    "With 1, a fault in the set-up ends the program, which would otherwise run the original.\n"
    ".TP\n"
    ".B PHASM_LOG\n"
    "Which messages to print:\n"
    ".BR off \", \" error \", \" info \" or \" debug .\n"
    ".TP\n"
    ".B PHASM_CALL_MODE\n"
    "What a call does.\n"
    "The first of these is the default:\n";

static const char closing[] =
    ".SH \"EXIT STATUS\"\n"
    "0 when done, 1 after a failure, and 2 for wrong usage or a bad setting.\n"
    "Once its program has started,\n"
    ".B phasm run\n"
    "has the status of that.\n"
    ".SH FILES\n"
    "These lie under\n"
    ".BR PHASM_DIR ,\n"
    "which is\n"
    ".I ./phasm\\-data\n"
    "by default.\n"
    ".TP\n"
    ".I NAME/binding.json\n"
    "What the function reads and writes.\n"
    ".TP\n"
    ".I NAME/captures/*.npy\n"
    "Recorded calls, as NumPy arrays.\n"
    ".TP\n"
    ".I NAME/models/VERSION.safetensors\n"
    "Each version of the model.\n"
    ".SH EXAMPLES\n"
    "Record a program's calls, train on them, and let the model answer:\n"
    ".PP\n"
    ".RS\n"
    ".EX\n"
    "PHASM_CALL_MODE=capture ./program\n"
    "phasm train \\-\\-seconds 30\n"
    "phasm info\n"
    "PHASM_CALL_MODE=infer ./program\n"
    ".EE\n"
    ".RE\n"
    ".SH \"SEE ALSO\"\n"
    "The header\n"
    ".I phasm/phasm.h\n"
    "describes the library.\n"
    "The folder\n"
    ".I docs\n"
    "of phasm's source has the whole manual, with every variable and JSON key.\n";

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static void print_letter(char c) {
    const char *escape = c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : NULL;
    if (escape) {
        fputs(escape, stdout);
    } else {
        putchar(c);
    }
}

/* What is in backticks becomes bold, and an empty line starts a paragraph. */
static void print_prose(const char *text) {
    bool is_bold = false;
    for (const char *c = text; *c; c++) {
        bool starts_line = c == text || c[-1] == '\n';
        if (starts_line && *c == '\n') {
            fputs(".PP", stdout);
        } else if (starts_line && *c == '.') {
            fputs("\\&", stdout);
        }
        if (*c == '`') {
            is_bold = !is_bold;
            fputs(is_bold ? "\\fB" : "\\fR", stdout);
        } else {
            print_letter(*c);
        }
    }
}

/* Words in capitals become italic. */
static void print_placeholders(const char *text) {
    for (const char *c = text; *c; c++) {
        if (is_capital(*c) && (c == text || !is_capital(c[-1]))) {
            fputs("\\fI", stdout);
        }
        print_letter(*c);
        if (is_capital(*c) && !is_capital(c[1])) {
            fputs("\\fR", stdout);
        }
    }
}

static void print_option(const struct option *option) {
    fputs(".TP\n\\fB", stdout);
    print_prose(option_dashes(option));
    print_prose(option->name);
    printf("\\fR%s", option_needs_value(option) ? " " : "");
    print_placeholders(option->value ? option->value : "");
    putchar('\n');
    print_prose(option->help);
    if (option->setting) {
        printf(" (\\fB%s\\fR)", option->setting);
    }
    putchar('\n');
}

static void print_command(const struct command *command) {
    printf(".SS \"%s \\- ", command->name);
    print_prose(command->summary);
    printf("\"\n\\fBphasm %s\\fR [\\fIOPTION\\fR...]%s", command->name,
           command->arguments[0] ? " " : "");
    print_placeholders(command->arguments);
    fputs("\n.PP\n", stdout);
    print_prose(command->description);
    putchar('\n');
    for (size_t i = 0; i < command->option_count; i++) {
        if (command->options[i].help) {
            print_option(&command->options[i]);
        }
    }
}

void manual_print(void) {
    fputs(opening, stdout);
    for (size_t i = 0; commands[i]; i++) {
        print_command(commands[i]);
    }
    fputs(environment, stdout);
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        printf(".BR %s %s\n", mode_name((phasm_mode)mode), mode + 1 < MODE_COUNT ? "," : ".");
    }
    fputs(closing, stdout);
}
