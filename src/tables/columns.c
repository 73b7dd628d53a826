/* Reads a column's name as a field, an index and a part: first exactly, then loosely. */
#include "tables/columns.h"

#include "base/log.h"
#include "base/text.h"
#include "tables/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wctype.h>

#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

enum {
    MOST_NAMED = 8,     /* in one message */
    MOST_READINGS = 16, /* of one name */
    MOST_INDEX_DIGITS = 9
};

bool columns_add(struct columns *columns, const char *name, const struct array *array,
                 struct error *error) {
    if (columns->count == columns->capacity) {
        size_t capacity = 2 * columns->capacity + 16;
        struct column *items = realloc(columns->items, capacity * sizeof *items);
        if (!items) {
            return FAIL_MEMORY(error);
        }
        columns->items = items;
        columns->capacity = capacity;
    }
    char *copy = strdup(name);
    columns->items[columns->count] = (struct column){.name = copy, .array = array};
    columns->count += copy != NULL;
    return copy || FAIL_MEMORY(error);
}

static bool add_listed(struct columns *columns, const struct layout *layout, const char *name,
                       struct error *error) {
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        if (field->count > 1 && strcmp(field->stored->name, name) == 0) {
            bool added = true;
            for (size_t element = 0; added && element < field->count; element++) {
                struct cell_name indexed;
                snprintf(indexed.text, sizeof indexed.text, "%s[%zu]", name, element);
                added = columns_add(columns, indexed.text, NULL, error);
            }
            return added;
        }
    }
    return columns_add(columns, name, NULL, error);
}

bool columns_add_list(struct columns *columns, const struct layout *layout, const char *list,
                      struct error *error) {
    struct cells names = {0};
    bool added = cells_split(&names, list, ',', error) || FAIL_WITHIN(error, "--columns: ");
    for (size_t i = 0; added && i < names.count; i++) {
        added = add_listed(columns, layout, names.items[i], error);
    }
    cells_free(&names);
    return added;
}

void columns_free(struct columns *columns) {
    for (size_t i = 0; i < columns->count; i++) {
        free(columns->items[i].name);
    }
    free(columns->items);
    *columns = (struct columns){0};
}

/* ---- What a name can mean ------------------------------------------------------------------- */

struct matcher {
    const struct layout *layout;
    struct columns *columns;
    char **renamed;               /* by column; null unless --map names it */
    const struct field **by_name; /* in the order of compare_loosely */
    const struct column **owners; /* by cell */
    bool is_loose;
};

struct readings {
    struct column items[MOST_READINGS];
    size_t count;
};

static struct span trimmed_name(const struct field *field) {
    return span_trimmed(field->stored->name, strlen(field->stored->name));
}

/* Takes a character in lower case, or a byte of one that needs over two. Latin, Greek and Cyrillic
 * letters need at most two. */
static wint_t take_lowered(struct span *text) {
    static locale_t unicode;
    const unsigned char *bytes = (const unsigned char *)text->start;
    bool is_pair = text->length > 1 && (bytes[0] & 0xe0) == 0xc0;
    text->start += 1 + is_pair;
    text->length -= 1 + (size_t)is_pair;
    if (!is_pair) {
        return (wint_t)tolower(bytes[0]);
    }
    unicode = unicode ? unicode : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    wint_t code = (bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU);
    return unicode ? towlower_l(code, unicode) : code;
}

static int compare_loosely(struct span left, struct span right) {
    while (left.length > 0 && right.length > 0) {
        int difference = (int)take_lowered(&left) - (int)take_lowered(&right);
        if (difference != 0) {
            return difference;
        }
    }
    return (left.length > 0) - (right.length > 0);
}

static int compare_fields(const void *left, const void *right) {
    return compare_loosely(trimmed_name(*(const struct field *const *)left),
                           trimmed_name(*(const struct field *const *)right));
}

/* Reads [5], [1,2] or [1][2] as an element of the field. */
static bool read_index(struct span text, const struct field *field, size_t *element) {
    size_t rank = 0;
    size_t flat = 0;
    bool inside = true;
    const char *next = text.start;
    for (const char *end = next + text.length; next < end; rank++) {
        bool opens = rank == 0 || next[-1] == ']';
        if (*next != (opens ? '[' : ',')) {
            return false;
        }
        next += 1 + strspn(next + 1, " ");
        size_t digits = strspn(next, "0123456789");
        if (digits == 0 || digits > MOST_INDEX_DIGITS) {
            return false;
        }
        *element = strtoul(next, NULL, 10);
        next += digits + strspn(next + digits, " ");
        next += *next == ']';
        inside = inside && rank < field->stored->rank && *element < field->stored->shape[rank];
        flat = inside ? flat * field->stored->shape[rank] + *element : 0;
    }
    if (rank != 1) {
        *element = flat;
    }
    return next[-1] == ']' &&
           (rank == 1 ? *element < field->count : inside && rank == field->stored->rank);
}

/* `index` is empty for a whole field. `part` is 0 or 1, or -1 for whole values. */
static void add_reading(struct readings *readings, const struct column *column,
                        const struct field *field, struct span index, int part) {
    size_t element = 0;
    if (readings->count == MOST_READINGS || (part >= 0 && type_parts(field->type) == 1) ||
        (index.length > 0 ? !read_index(index, field, &element)
                          : !column->array && field->count > 1)) {
        return;
    }
    readings->items[readings->count++] =
        (struct column){.field = field,
                        .cell = element * type_parts(field->type) + (part == 1),
                        .count = index.length > 0 ? 1 : field->count,
                        .type = part < 0 ? field->type : type_of_part(field->type)};
}

static void read_as_field(const struct matcher *matcher, const struct column *column,
                          struct span name, size_t stem, int part, struct readings *readings) {
    struct span key = span_trimmed(name.start, stem);
    size_t count = matcher->layout->field_count;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_loosely(trimmed_name(matcher->by_name[middle]), key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < count && compare_loosely(trimmed_name(matcher->by_name[low]), key) == 0; low++) {
        const struct field *field = matcher->by_name[low];
        const char *own = field->stored->name;
        if (matcher->is_loose || (strlen(own) == stem && memcmp(own, name.start, stem) == 0)) {
            add_reading(readings, column, field,
                        (struct span){name.start + stem, name.length - stem}, part);
        }
    }
}

static void read_name(const struct matcher *matcher, const struct column *column,
                      struct readings *readings) {
    static const char *const suffixes[] = {"", REAL_SUFFIX, IMAGINARY_SUFFIX};
    const char *renamed = matcher->renamed[column - matcher->columns->items];
    const char *text = renamed ? renamed : column->name;
    struct span whole = span_of(text);
    whole = matcher->is_loose ? span_trimmed(text, whole.length) : whole;
    readings->count = 0;
    for (int i = 0; i < (int)COUNT_OF(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (whole.length <= length ||
            strncasecmp(whole.start + whole.length - length, suffixes[i], length) != 0) {
            continue;
        }
        struct span name = {whole.start, whole.length - length};
        for (size_t stem = 1; stem <= name.length; stem++) {
            if (stem == name.length || (name.start[stem] == '[' && stem <= NPY_MAX_NAME)) {
                read_as_field(matcher, column, name, stem, i - 1, readings);
            }
        }
    }
}

/* ---- Claiming cells ------------------------------------------------------------------------- */

/* The `index`th cell that a column fills, among all of the row's. */
static size_t cell_at(const struct column *place, size_t index) {
    size_t step = type_parts(place->field->type) / type_parts(place->type);
    return place->field->first_cell + place->cell + index * step;
}

static const struct column *owner_of(const struct matcher *matcher, const struct column *place) {
    const struct column *owner = NULL;
    for (size_t i = 0; !owner && i < place->count * type_parts(place->type); i++) {
        owner = matcher->owners[cell_at(place, i)];
    }
    return owner;
}

/* Axes of length 1 do not count, and one flat axis stands for any shape. */
static bool shape_fits(const struct array *array, const struct column *place) {
    const struct npy_field *own = place->field->stored;
    size_t axis = 0;
    bool fits = shape_count(array->shape, array->rank) == place->count;
    for (size_t i = 0; fits && i < array->rank; i++) {
        if (array->shape[i] > 1 && array->shape[i] < place->count) {
            while (axis < own->rank && own->shape[axis] == 1) {
                axis++;
            }
            fits = axis < own->rank && own->shape[axis++] == array->shape[i];
        }
    }
    return fits;
}

static bool claim(struct matcher *matcher, struct column *column, struct column place,
                  struct error *error) {
    const struct array *array = column->array;
    if (array && !array->type) {
        return REFUSE("\"%s\" does not hold rows of numbers", column->name);
    }
    if (array && !shape_fits(array, &place)) {
        return REFUSE("the rows of \"%s\" do not have the shape of %s; put the calls along the "
                      "first axis",
                      column->name, npy_field_text(place.field->stored).text);
    }
    place.name = column->name;
    place.array = array;
    *column = place;
    for (size_t i = 0; i < place.count * type_parts(place.type); i++) {
        matcher->owners[cell_at(&place, i)] = column;
    }
    return true;
}

/* The published format gives the output of an INOUT the name of its input. */
static void move_to_output(const struct matcher *matcher, const struct column *column,
                           struct column *place) {
    const struct column *owner = owner_of(matcher, place);
    const phasm_variable *variable = place->field->variable;
    if (!owner || strcmp(owner->name, column->name) != 0 || !variable) {
        return;
    }
    const struct layout *layout = matcher->layout;
    for (const struct field *later = place->field + 1; later < &layout->fields[layout->aliasing];
         later++) {
        if (later->variable == variable) {
            place->field = later;
            return;
        }
    }
}

/* Where cells share an exact name, the columns of that name fill them in order. */
static bool match_column(struct matcher *matcher, struct column *column, bool *is_named,
                         struct error *error) {
    struct readings readings;
    read_name(matcher, column, &readings);
    const struct column *chosen = NULL;
    const struct column *rival = NULL;
    for (size_t i = 0; i < readings.count; i++) {
        struct column *place = &readings.items[i];
        move_to_output(matcher, column, place);
        const struct column *owner = owner_of(matcher, place);
        if (owner) {
            bool outranks = matcher->is_loose && is_named[owner - matcher->columns->items];
            rival = outranks ? rival : owner;
        } else if (chosen && matcher->is_loose) {
            return REFUSE("the column \"%s\" could be \"%s\" or \"%s\"; choose with --map",
                          column->name, chosen->field->stored->name, place->field->stored->name);
        } else if (!chosen || place->field < chosen->field) {
            chosen = place;
        }
    }
    matcher->columns->matched += chosen != NULL;
    is_named[column - matcher->columns->items] = chosen && !matcher->is_loose;
    return chosen ? claim(matcher, column, *chosen, error)
                  : !rival || REFUSE("the columns \"%s\" and \"%s\" hold the same variable; "
                                     "remove one, or rename it with --map",
                                     rival->name, column->name);
}

/* ---- The whole header ----------------------------------------------------------------------- */

/* Either name may hold an equals sign. FROM may leave out a column's index. */
static bool apply_map(struct matcher *matcher, const char *map, bool *used, struct error *error) {
    for (const char *equals = strchr(map, '='); equals; equals = strchr(equals + 1, '=')) {
        size_t length = (size_t)(equals - map);
        for (size_t i = 0; i < matcher->columns->count; i++) {
            const char *name = matcher->columns->items[i].name;
            if (!matcher->renamed[i] && strncmp(name, map, length) == 0 &&
                (name[length] == '\0' || name[length] == '[')) {
                *used = true;
                if (!(matcher->renamed[i] = text_format("%s%s", equals + 1, name + length))) {
                    return FAIL_MEMORY(error);
                }
            }
        }
    }
    return true;
}

static void list_name(struct text *list, size_t *count, const char *name) {
    if (++*count <= MOST_NAMED) {
        text_append(list, "%s\"%.40s\"", *count > 1 ? ", " : "", name);
    }
}

static char *finish_list(struct text *list, size_t count) {
    if (count > MOST_NAMED) {
        text_append(list, " and %zu more", count - MOST_NAMED);
    }
    return text_take(list);
}

/* For the caller to free. */
static char *list_ignored(const struct columns *columns, size_t *count) {
    struct text list = {0};
    *count = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (!columns->items[i].field) {
            list_name(&list, count, columns->items[i].name);
        }
    }
    return finish_list(&list, *count);
}

static bool check_complete(const struct matcher *matcher, struct error *error) {
    struct text list = {0};
    size_t count = 0;
    for (size_t i = 0; i < matcher->layout->aliasing; i++) {
        const struct field *field = &matcher->layout->fields[i];
        /* Title lines are tried as headers too, and must be refused quickly. */
        bool all_missing = matcher->columns->matched == 0;
        size_t cells =
            all_missing && field_cells(field) > MOST_NAMED ? MOST_NAMED : field_cells(field);
        for (size_t cell = 0; cell < cells; cell++) {
            if (!matcher->owners[field->first_cell + cell]) {
                list_name(&list, &count,
                          count < MOST_NAMED ? cell_name(field, field->stored->name, cell).text
                                             : "");
            }
        }
        count += field_cells(field) - cells;
    }
    size_t ignored_count = 0;
    char *missing = finish_list(&list, count);
    char *ignored = list_ignored(matcher->columns, &ignored_count);
    if (count > 0) {
        error_set(error, PHASM_ERROR_FORMAT, "there is no column for %s; %s%s", missing,
                  ignored_count > 0 ? "--map FROM=TO can rename any of "
                                    : "every input and output needs one",
                  ignored ? ignored : "");
    }
    free(missing);
    free(ignored);
    return count == 0;
}

static bool match_all(struct matcher *matcher, const struct import_options *options, bool *is_named,
                      struct error *error) {
    const char *unused_map = NULL;
    for (size_t i = 0; i < options->map_count; i++) {
        bool used = false;
        if (!apply_map(matcher, options->maps[i], &used, error)) {
            return false;
        }
        unused_map = used ? unused_map : options->maps[i];
    }
    for (int pass = 0; pass < 2; pass++) {
        matcher->is_loose = pass == 1;
        for (size_t i = 0; i < matcher->columns->count; i++) {
            struct column *column = &matcher->columns->items[i];
            if (!column->field && !match_column(matcher, column, is_named, error)) {
                return false;
            }
        }
    }
    return unused_map ? REFUSE("no column has the name in --map %s", unused_map)
                      : check_complete(matcher, error);
}

bool columns_match(struct columns *columns, const struct layout *layout,
                   const struct import_options *options, struct error *error) {
    struct matcher matcher = {.layout = layout,
                              .columns = columns,
                              .renamed = calloc(columns->count + 1, sizeof(char *)),
                              .by_name = calloc(layout->field_count, sizeof(void *)),
                              .owners = calloc(layout->cell_count, sizeof(void *))};
    bool *is_named = calloc(columns->count + 1, sizeof *is_named); /* exactly; by column */
    bool matched =
        (matcher.renamed && matcher.by_name && matcher.owners && is_named) || FAIL_MEMORY(error);
    if (matched) {
        for (size_t i = 0; i < layout->field_count; i++) {
            matcher.by_name[i] = &layout->fields[i];
        }
        qsort(matcher.by_name, layout->field_count, sizeof(void *), compare_fields);
        matched = match_all(&matcher, options, is_named, error);
    }
    for (size_t i = 0; matcher.renamed && i < columns->count; i++) {
        free(matcher.renamed[i]);
    }
    free(matcher.renamed);
    free(matcher.by_name);
    free(matcher.owners);
    free(is_named);
    return matched;
}

void columns_report(const struct columns *columns, const char *path) {
    size_t count = 0;
    char *ignored = list_ignored(columns, &count);
    if (count > 0 && ignored) {
        log_message(PHASM_LOG_ERROR, "%s: ignoring the column%s %s", path, count == 1 ? "" : "s",
                    ignored);
    }
    free(ignored);
}
