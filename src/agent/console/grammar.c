/* Splits a line into words, and checks them against its verb. */
#include "agent/console/grammar.h"

#include "base/modes.h"
#include "base/network.h"
#include "base/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_CALLS UINT64_C(1000000000000000)
#define MOST_TIMED_CALLS 100000

const struct verb_entry verbs[VERB_COUNT] = {
    [VERB_LIST] = {"list", "", 0, 0, OPERAND_OTHER, "list the surrogates",
                   "A linked program makes a surrogate at its first call. Calls in original mode\n"
                   "are not counted."},
    [VERB_SELECT] = {"select", "[SURROGATE]", 0, 1, OPERAND_SURROGATE,
                     "choose the surrogate that commands are about",
                     "Without a choice, pause, step and wait are about all surrogates, and other\n"
                     "commands about the paused one, or the only one. No name undoes the choice."},
    [VERB_PAUSE] = {"pause", "", 0, 0, OPERAND_OTHER, "pause at the next call",
                    "The original answers that call in any mode, and the thread waits before it\n"
                    "returns. Other threads wait at their next call."},
    [VERB_STEP] = {"step", "[CALLS]", 0, 1, OPERAND_OTHER, "pause after one call more, or so many",
                   "The calls before the last go as the mode has it."},
    [VERB_PRINT] = {"print", "[VARIABLE]", 0, 1, OPERAND_VARIABLE,
                    "show the paused call, with the model's answer",
                    "Errors are also given in tolerances, where 1 or less is good. Name a\n"
                    "variable to see more than the start of a long array."},
    [VERB_RESUME] = {"resume", "", 0, 0, OPERAND_OTHER, "let the program go on",
                     "So does the end of the console, by whatever means."},
    [VERB_WAIT] = {"wait", "CALLS", 1, 1, OPERAND_OTHER, "let the program run for so many calls",
                   "It resumes a paused program, and leaves it running."},
    [VERB_MODE] =
        {"mode", "MODE", 1, 1, OPERAND_MODE, "change the call mode",
         "original, capture, train, infer, adapt, validate, summary or explore, whatever\n"
         "PHASM_CALL_MODE says. infer and validate are refused without a model."},
    [VERB_REPLACE] = {"replace", "FUNCTION [--binding FILE] [--header FILE]", 1, 5, OPERAND_OTHER,
                      "begin replacing a further function, and select it",
                      "For a program that `phasm run --console` started. The arguments are those\n"
                      "of `phasm run --replace`."},
    [VERB_RANGES] = {"ranges", "", 0, 0, OPERAND_OTHER, "show ranges, bounds and tolerances",
                     "Seen ranges are gathered in summary mode, and trained ones are the model's."},
    [VERB_COUNTERS] = {"counters", "", 0, 0, OPERAND_OTHER, "show what became of the calls",
                       "They are those of phasm_count, since the program began."},
    [VERB_BOUNDS] = {"bounds", "VARIABLE LOW HIGH", 3, 3, OPERAND_VARIABLE,
                     "set a variable's bounds",
                     "The original answers calls outside an input's bounds, and the model's\n"
                     "answers are kept within an output's. -inf and inf are no bound."},
    [VERB_TOLERANCE] = {"tolerance", "VARIABLE ABSOLUTE [RELATIVE]", 2, 3, OPERAND_VARIABLE,
                        "set an output's tolerance",
                        "An answer is good if its error is at most ABSOLUTE + RELATIVE * |truth|.\n"
                        "A model that was trained to a looser one answers no more."},
    [VERB_NETWORK] = {"network", "LAYERS WIDTH | auto", 1, 2, OPERAND_OTHER,
                      "set the size of the next network",
                      "LAYERS counts the hidden ones. With auto, training searches for a size."},
    [VERB_TRAIN] = {"train", "[OPTION...]", 0, MOST_WORDS - 1, OPERAND_OTHER,
                    "train on the captures, and swap the new model in",
                    "Runs `phasm train` with those options, such as --seconds 10. The program\n"
                    "goes on meanwhile, unless it is paused, and keeps its mode."},
    [VERB_USE] = {"use", "[VERSION]", 0, 1, OPERAND_OTHER, "swap in a stored model",
                  "Without a version, the one that a new run would load. Only this process\n"
                  "changes; `phasm use` chooses for later runs."},
    [VERB_ROLLBACK] = {"rollback", "", 0, 0, OPERAND_OTHER, "swap in the model before this one",
                       "That is the latest earlier version that is fit to answer."},
    [VERB_TIME] =
        {"time", "[CALLS]", 0, 1, OPERAND_OTHER, "time the original against the model",
         "The original answers the next 100 calls, or so many, and the model is timed on\n"
         "their inputs. A paused program pauses again at the last."},
    [VERB_HELP] = {"help", "[COMMAND]", 0, 1, OPERAND_VERB, "list the commands, or explain one",
                   "Tab completes a word, and Ctrl-C stops a command that is waiting."},
    [VERB_QUIT] = {"quit", "", 0, 0, OPERAND_OTHER, "leave, and let the program go on",
                   "Modes, models and replaced functions stay as they were set."},
};

enum verb verb_find(struct span word) {
    enum verb verb = 0;
    while (verb < VERB_COUNT && !span_is(word, verbs[verb].name)) {
        verb++;
    }
    return verb;
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

/* Copies the line, so that splitting can shorten it in place. */
static bool take_letters(struct span line, char *letters, struct error *error) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (line.length >= mark && memcmp(line.start, BYTE_ORDER_MARK, mark) == 0) {
        line = (struct span){line.start + mark, line.length - mark};
    }
    line = span_trimmed(line.start, line.length);
    if (line.length > LONGEST_LINE) {
        return WRONG("a line may have at most %d bytes", LONGEST_LINE);
    }
    for (size_t i = 0; i < line.length; i++) {
        letters[i] = line.start[i];
        if ((unsigned char)letters[i] < ' ' && letters[i] != '\t') {
            return WRONG("the line has a control character; save the script as UTF-8 text");
        }
    }
    letters[line.length] = '\0';
    return true;
}

/* Takes the quotes out of the word at `*next`, and moves that past it. */
static bool end_word(char **next, struct error *error) {
    char *from = *next;
    char *to = from;
    char quote = '\0';
    for (; *from && (quote || !is_blank(*from)); from++) {
        if (*from == quote) {
            quote = '\0';
        } else if (!quote && (*from == '"' || *from == '\'')) {
            quote = *from;
        } else {
            *to++ = *from;
        }
    }
    *next = *from ? from + 1 : from;
    *to = '\0';
    return !quote || WRONG("the quote %c is not closed", quote);
}

static bool split(struct statement *statement, struct error *error) {
    for (char *next = statement->letters;;) {
        next += strspn(next, " \t");
        if (!*next || *next == '#') {
            return true;
        }
        if (statement->word_count == MOST_WORDS) {
            return WRONG("a line may have at most %d words", MOST_WORDS);
        }
        statement->words[statement->word_count++] = next;
        if (!end_word(&next, error)) {
            return false;
        }
    }
}

static bool read_number(const char *word, double *number, struct error *error) {
    const char *end = number_parse(word, number);
    return (end && !*end && !isnan(*number)) ||
           WRONG("\"%.40s\" is not a number; write one as 0.5 or 1e-3", word);
}

static bool read_whole(const char *word, uint64_t low, uint64_t high, uint64_t *whole,
                       struct error *error) {
    double number = 0;
    if (!read_number(word, &number, error) || number < (double)low || number > (double)high ||
        number > floor(number)) {
        return WRONG("\"%.40s\" is not a whole number from %" PRIu64 " to %" PRIu64, word, low,
                     high);
    }
    *whole = (uint64_t)number;
    return true;
}

static bool read_mode(const char *word, phasm_mode *mode, struct error *error) {
    for (int i = 0; i < MODE_COUNT; i++) {
        *mode = (phasm_mode)i;
        if (span_is(span_of(word), mode_name(*mode))) {
            return true;
        }
    }
    return WRONG("\"%.40s\" is not a mode; use original, capture, train, infer, adapt, validate, "
                 "summary or explore",
                 word);
}

static bool read_verb(const char *word, enum verb *verb, struct error *error) {
    *verb = verb_find(span_of(word));
    return *verb != VERB_NONE || WRONG("there is no command \"%.40s\"; `help` lists them", word);
}

static bool refuse_usage(enum verb verb, struct error *error) {
    const struct verb_entry *entry = &verbs[verb];
    return WRONG("use: %s%s%s", entry->name, entry->most ? " " : "", entry->arguments);
}

static bool is_option(const char *word, const char *option) {
    size_t length = strcspn(word, "=");
    return length == strlen(option) && strncmp(word, option, length) == 0;
}

static bool read_replace(struct statement *statement, struct error *error) {
    statement->name = NULL;
    for (const char **word = statement->words + 1; *word; word++) {
        const char **place = is_option(*word, "--binding")  ? &statement->binding
                             : is_option(*word, "--header") ? &statement->header
                                                            : &statement->name;
        const char *equals = strchr(*word, '=');
        const char *value = place == &statement->name ? *word : equals ? equals + 1 : *++word;
        if (*place || !value || !*value || (place == &statement->name && *value == '-')) {
            return refuse_usage(VERB_REPLACE, error);
        }
        *place = value;
    }
    return statement->name || refuse_usage(VERB_REPLACE, error);
}

static bool read_bounds(const char **words, double *bounds, struct error *error) {
    return read_number(words[0], &bounds[0], error) && read_number(words[1], &bounds[1], error) &&
           ((bounds[0] <= bounds[1] && bounds[0] < HUGE_VAL && bounds[1] > -HUGE_VAL) ||
            WRONG("no number lies within these bounds; give the low one first"));
}

/* The relative one may be a percentage. */
static bool read_tolerances(const char **words, double *tolerances, struct error *error) {
    const char *end = words[1] ? number_parse(words[1], &tolerances[1]) : NULL;
    bool is_percentage = end && strcmp(end, "%") == 0;
    tolerances[1] /= is_percentage ? 100 : 1;
    return read_number(words[0], &tolerances[0], error) &&
           (!words[1] || is_percentage || read_number(words[1], &tolerances[1], error)) &&
           ((tolerances[0] >= 0 && tolerances[1] >= 0 && isfinite(tolerances[0] + tolerances[1])) ||
            WRONG("a tolerance must be finite, and not negative"));
}

static bool read_network(const char **words, double *size, struct error *error) {
    if (!words[1]) {
        return span_is(span_of(words[0]), "auto") || refuse_usage(VERB_NETWORK, error);
    }
    uint64_t layers = 0;
    uint64_t width = 0;
    bool read = read_whole(words[0], 0, NETWORK_MAX_HIDDEN_LAYERS, &layers, error) &&
                read_whole(words[1], 1, NETWORK_MAX_WIDTH, &width, error);
    size[0] = (double)layers;
    size[1] = (double)width;
    return read;
}

/* For a statement that has some. */
static bool read_arguments(struct statement *statement, struct error *error) {
    const char **words = statement->words + 1;
    enum operand operand = verbs[statement->verb].operand;
    statement->name = operand == OPERAND_SURROGATE || operand == OPERAND_VARIABLE ? *words : NULL;
    switch (statement->verb) {
    case VERB_STEP:
    case VERB_WAIT:
        return read_whole(*words, 1, MOST_CALLS, &statement->count, error);
    case VERB_TIME:
        return read_whole(*words, 1, MOST_TIMED_CALLS, &statement->count, error);
    case VERB_USE:
        return read_whole(*words, 1, SETTINGS_LAST_VERSION, &statement->count, error);
    case VERB_MODE:
        return read_mode(*words, &statement->mode, error);
    case VERB_REPLACE:
        return read_replace(statement, error);
    case VERB_BOUNDS:
        return read_bounds(words + 1, statement->numbers, error);
    case VERB_TOLERANCE:
        return read_tolerances(words + 1, statement->numbers, error);
    case VERB_NETWORK:
        return read_network(words, statement->numbers, error);
    case VERB_HELP:
        return read_verb(*words, &statement->topic, error);
    default:
        return true;
    }
}

bool statement_parse(struct span line, struct statement *statement, struct error *error) {
    *statement = (struct statement){.verb = VERB_NONE, .topic = VERB_NONE};
    if (!take_letters(line, statement->letters, error) || !split(statement, error)) {
        return false;
    }
    if (statement->word_count == 0) {
        return true;
    }
    if (!read_verb(statement->words[0], &statement->verb, error)) {
        return false;
    }
    size_t count = statement->word_count - 1;
    if (count < verbs[statement->verb].fewest || count > verbs[statement->verb].most) {
        return refuse_usage(statement->verb, error);
    }
    return count == 0 || read_arguments(statement, error);
}
