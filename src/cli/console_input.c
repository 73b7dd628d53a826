/* Where the console's lines come from: a script, or a terminal with completion. */
#include "cli/console.h"

#include "base/installation.h"
#include "base/log.h"
#include "base/modes.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROMPT "(phasm) "

static void add_from_program(struct text *words, struct client *client, const char *command,
                             const char *table, const char *key) {
    struct error shown_by_next_command;
    struct console_reply reply = client_ask(client, span_of(command), &shown_by_next_command);
    const cJSON *rows = cJSON_GetObjectItem(reply.document, table);
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next) {
        const char *word = json_text_in(row, key);
        const cJSON *first = rows->child; /* an inout is there twice */
        while (
            word && first != row &&
            !cJSON_Compare(cJSON_GetObjectItem(first, key), cJSON_GetObjectItem(row, key), true)) {
            first = first->next;
        }
        if (word && first == row) {
            text_append(words, "%s\n", word);
        }
    }
    reply_free(reply);
}

static void add_files(struct text *words, struct span start) {
    char *pattern = text_format("%.*s*", (int)start.length, start.start);
    glob_t found = {0};
    if (pattern && glob(pattern, GLOB_MARK, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            text_append(words, "%s\n", found.gl_pathv[i]);
        }
    }
    globfree(&found);
    free(pattern);
}

static void add_operands(struct text *words, struct client *client, enum operand operand) {
    for (size_t i = 0; operand == OPERAND_VERB && i < VERB_COUNT; i++) {
        text_append(words, "%s\n", verbs[i].name);
    }
    for (int i = 0; operand == OPERAND_MODE && i < MODE_COUNT; i++) {
        text_append(words, "%s\n", mode_name((phasm_mode)i));
    }
    if (operand == OPERAND_SURROGATE) {
        add_from_program(words, client, "list", "surrogates", "surrogate");
    } else if (operand == OPERAND_VARIABLE) {
        add_from_program(words, client, "ranges", "ranges", "variable");
    }
}

static char *complete(void *client, struct span typed) {
    const char *space = memrchr(typed.start, ' ', typed.length);
    size_t finished = space ? (size_t)(space + 1 - typed.start) : 0;
    struct span last = {typed.start + finished, typed.length - finished};
    struct span before = span_trimmed(typed.start, finished);
    const char *gap = memchr(before.start, ' ', before.length);
    enum verb verb =
        verb_find(gap ? (struct span){before.start, (size_t)(gap - before.start)} : before);
    struct text words = {0};
    if (before.length == 0) {
        add_operands(&words, client, OPERAND_VERB);
    } else if (!gap && verb != VERB_NONE) {
        add_operands(&words, client, verbs[verb].operand);
    } else if (verb == VERB_REPLACE && last.length > 0 && last.start[0] == '-') {
        text_append(&words, "--binding\n--header\n");
    } else if (verb == VERB_REPLACE) {
        add_files(&words, last);
    }
    return text_take(&words);
}

static void open_editor(struct console_input *input, struct client *client) {
    static const struct plugin_request request = {"editor", "libedit", "libedit-dev", "",
                                                  RTLD_LOCAL};
    struct error error;
    const struct editor_plugin *editor = installation_plugin(&request, &error);
    if (!editor) {
        log_message(PHASM_LOG_INFO, "%s. Going on without line editing.", error.text);
    }
    input->editor = editor && editor->open(PROMPT, complete, client) ? editor : NULL;
}

bool console_input_open(struct console_input *input, const char *path, struct client *client,
                        struct error *error) {
    bool is_file = path && strcmp(path, "-") != 0;
    *input = (struct console_input){.stream = is_file ? fopen(path, "re") : stdin,
                                    .name = is_file ? path : "stdin",
                                    .is_terminal = !is_file && isatty(STDIN_FILENO)};
    if (input->is_terminal && isatty(STDOUT_FILENO)) {
        open_editor(input, client);
    }
    return input->stream || FAIL_ERRNO(error, "cannot read %s", path);
}

/* A line ends with LF, CRLF or CR. */
static struct span read_plainly(struct console_input *input) {
    size_t length = 0;
    int letter = 0;
    errno = 0;
    while (length < sizeof input->line && (letter = getc(input->stream)) != EOF && letter != '\n' &&
           letter != '\r') {
        input->line[length++] = (char)letter;
    }
    input->line_number += !(input->is_after_return && letter == '\n' && length == 0);
    input->is_after_return = letter == '\r';
    bool has_ended = letter == EOF && (length == 0 || ferror(input->stream));
    return (struct span){has_ended ? NULL : input->line, length};
}

struct span console_input_read(struct console_input *input, struct error *error) {
    error->result = PHASM_OK;
    struct span line = {0};
    if (input->editor) {
        line.start = input->editor->read();
        line.length = line.start ? strlen(line.start) : 0;
    } else {
        if (input->is_terminal) {
            fputs(PROMPT, stderr);
        }
        line = read_plainly(input);
    }
    if (!line.start && input->is_terminal) {
        bool was_interrupted = errno == EINTR;
        fputc('\n', stderr);
        clearerr(input->stream);
        return (struct span){was_interrupted ? "" : NULL, 0};
    }
    if (!input->editor && line.length == sizeof input->line) {
        error_set(error, PHASM_ERROR_ARGUMENT, "%s:%zu: a line may have at most %d bytes",
                  input->name, input->line_number, LONGEST_LINE);
        return (struct span){0};
    }
    if (!line.start && ferror(input->stream)) {
        error_set_errno(error, "cannot read %s", input->name);
    }
    return line;
}

void console_input_close(struct console_input *input) {
    if (input->editor) {
        input->editor->close();
    }
    if (input->stream && input->stream != stdin) {
        fclose(input->stream);
    }
}
