/* libedit behind the table of editor.h. */
#include "agent/console/editor.h"

#include <errno.h>
#include <histedit.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    REMEMBERED_LINES = 1000
};

static struct {
    EditLine *editor;
    History *history;
    const char *prompt;
    completer *complete;
    void *context;
} own;

static const char *prompt_of(EditLine *editor) {
    (void)editor;
    return own.prompt;
}

/* Keeps the lines that start with `word`, and returns how many. `*shared` is the number of bytes
 * that they all start with. */
static size_t keep_matches(char *lines, struct span word, size_t *shared) {
    size_t count = 0;
    char *kept = lines;
    for (const char *line = lines, *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line);
        if (length < word.length || memcmp(line, word.start, word.length) != 0) {
            continue;
        }
        size_t same = 0;
        while (same < length && (count == 0 || (same < *shared && line[same] == lines[same]))) {
            same++;
        }
        *shared = same;
        memmove(kept, line, length + 1);
        kept += length + 1;
        count++;
    }
    *kept = '\0';
    return count;
}

static void list_matches(char *lines) {
    putchar('\n');
    for (char *rest = NULL, *line = strtok_r(lines, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        printf("%s  ", line);
    }
    putchar('\n');
}

static unsigned char complete_word(EditLine *editor, wint_t key) {
    (void)key;
    const LineInfo *info = el_line(editor);
    struct span typed = {info->buffer, (size_t)(info->cursor - info->buffer)};
    const char *space = memrchr(typed.start, ' ', typed.length);
    const char *start = space ? space + 1 : typed.start;
    struct span word = {start, (size_t)(info->cursor - start)};
    char *lines = own.complete(own.context, typed);
    size_t shared = 0;
    size_t count = lines ? keep_matches(lines, word, &shared) : 0;
    bool extends = count == 1 || (count > 1 && shared > word.length);
    if (extends) {
        bool is_whole = count == 1 && shared > 0 && lines[shared - 1] != '/';
        lines[shared] = is_whole ? ' ' : '\0';
        lines[shared + 1] = '\0';
        el_insertstr(editor, lines + word.length);
    } else if (count > 1) {
        list_matches(lines);
    }
    free(lines);
    return extends ? CC_REFRESH : count > 1 ? CC_REDISPLAY : CC_REFRESH_BEEP;
}

static void close_editor(void) {
    if (own.editor) {
        el_end(own.editor);
    }
    if (own.history) {
        history_end(own.history);
    }
    own.editor = NULL;
    own.history = NULL;
}

static bool open_editor(const char *prompt, completer *complete, void *context) {
    setlocale(LC_CTYPE, ""); /* or it would drop every letter outside ASCII */
    own.prompt = prompt;
    own.complete = complete;
    own.context = context;
    if (!(own.editor = el_init("phasm", stdin, stdout, stderr)) ||
        !(own.history = history_init())) {
        close_editor();
        return false;
    }
    HistEvent event;
    history(own.history, &event, H_SETSIZE, REMEMBERED_LINES);
    history(own.history, &event, H_SETUNIQUE, 1);
    el_set(own.editor, EL_HIST, history, own.history);
    el_set(own.editor, EL_PROMPT, prompt_of);
    el_set(own.editor, EL_EDITOR, "emacs");
    el_set(own.editor, EL_SIGNAL, 1);
    /* The narrow form leaks its strings. */
    el_wset(own.editor, EL_ADDFN, L"complete", L"Complete a word", complete_word);
    el_set(own.editor, EL_BIND, "^I", "complete", NULL);
    el_source(own.editor, NULL);
    return true;
}

static const char *read_line(void) {
    int length = 0;
    errno = 0;
    const char *line = el_gets(own.editor, &length);
    if (line && line[strspn(line, " \t\n")]) {
        HistEvent event;
        history(own.history, &event, H_ENTER, line);
    }
    errno = length < 0 ? errno : 0;
    return line;
}

__attribute__((visibility("default"))) const struct editor_plugin phasm_editor_plugin = {
    PHASM_VERSION, open_editor, read_line, close_editor};
