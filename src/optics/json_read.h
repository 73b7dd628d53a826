/* What the readers of the two halves of binding JSON share. They replay it as builder calls. */
#ifndef PHASM_OPTICS_JSON_READ_H
#define PHASM_OPTICS_JSON_READ_H

#include "base/json.h"
#include "optics/builder.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An entry of "variables". */
struct declaration {
    struct json at;
    const char *name;
    int type;
    int direction;
    phasm_variable *variable; /* once its node has been read */
};

struct reader {
    phasm_builder *builder;
    struct declaration *declarations;
    size_t count;
    struct name_table names; /* of the declarations */
    struct error *error;
};

/* False if the builder has failed, with its error placed at `at`. */
bool reader_built(const struct reader *reader, const struct json *at);

/* The declaration that the string at `at` names. Null on failure. */
struct declaration *reader_find(const struct reader *reader, struct json at);

bool reader_declare_variables(struct reader *reader, const struct json *variables);
bool reader_build_tree(const struct reader *reader, const struct json *callsite);
bool reader_describe_variables(const struct reader *reader);
bool reader_add_laws(const struct reader *reader, const struct json *laws);
bool reader_validate_tree(const struct reader *reader, const struct json *callsite);

#endif
