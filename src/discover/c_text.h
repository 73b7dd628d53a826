/* Pieces of generated C. Names, types and paths come from the user's files, and whatever they hold
 * must not become other code. */
#ifndef PHASM_DISCOVER_C_TEXT_H
#define PHASM_DISCOVER_C_TEXT_H

#include "base/text.h"
#include "discover/arena.h"

bool c_is_identifier(const char *name);

/* Whether the spelling, which may be null, is a type that is valid outside its function. */
bool c_is_type(const char *spelling);

/* Of a type that is no pointer. */
const char *without_const(const char *spelling);

/* `double (*)[3]` and `m` give `double (*m)[3]`. */
const char *c_declare(struct arena *arena, const char *spelling, const char *name);

/* In quotes. */
const char *c_string(struct arena *arena, const char *text);

/* With a question mark for each control character, which could steer a terminal or end a line. */
const char *plain_text(struct arena *arena, const char *text);

/* Adds a line of code, broken after commas to fit the page. */
PRINTF_LIKE(3) void c_line(struct text *code, int indent, const char *format, ...);

/* Adds lines to an open comment, broken between words unless the text starts with a space. */
PRINTF_LIKE(2) void c_comment(struct text *code, const char *format, ...);

#endif
