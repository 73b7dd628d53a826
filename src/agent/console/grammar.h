/* The console's commands, and a parser of one line that depends on nothing but its arguments. */
#ifndef PHASM_AGENT_CONSOLE_GRAMMAR_H
#define PHASM_AGENT_CONSOLE_GRAMMAR_H

#include "base/text.h"

enum {
    LONGEST_LINE = 4096, /* bytes */
    MOST_WORDS = 32
};

enum verb {
    VERB_LIST,
    VERB_SELECT,
    VERB_PAUSE,
    VERB_STEP,
    VERB_PRINT,
    VERB_RESUME,
    VERB_WAIT,
    VERB_MODE,
    VERB_REPLACE,
    VERB_RANGES,
    VERB_COUNTERS,
    VERB_BOUNDS,
    VERB_TOLERANCE,
    VERB_NETWORK,
    VERB_TRAIN,
    VERB_USE,
    VERB_ROLLBACK,
    VERB_TIME,
    VERB_HELP,
    VERB_QUIT,
    VERB_COUNT,
    VERB_NONE = VERB_COUNT /* the line is blank, or a comment */
};

/* What a command's first argument is, for completion. */
enum operand {
    OPERAND_OTHER,
    OPERAND_SURROGATE,
    OPERAND_VARIABLE,
    OPERAND_MODE,
    OPERAND_VERB,
};

struct verb_entry {
    const char *name;
    const char *arguments; /* as help shows them */
    size_t fewest;
    size_t most;
    enum operand operand;
    const char *summary;
    const char *details;
};

extern const struct verb_entry verbs[VERB_COUNT];

/* Its pointers lead into itself, so it is not to be copied. */
struct statement {
    enum verb verb;
    const char *name;    /* of a surrogate, variable or function; null if none is given */
    const char *binding; /* these two are for replace, and may be null */
    const char *header;
    uint64_t count;    /* of calls, or a version; 0 if none is given */
    double numbers[2]; /* bounds, tolerances, or layers and width */
    phasm_mode mode;
    enum verb topic;                   /* of help, or VERB_NONE */
    const char *words[MOST_WORDS + 1]; /* the verb first, and null last */
    size_t word_count;
    char letters[LONGEST_LINE + 1];
};

/* Takes any bytes, with or without the line's end. */
bool statement_parse(struct span line, struct statement *statement, struct error *error);

/* VERB_NONE if the word is none. */
enum verb verb_find(struct span word);

#endif
