/* Prints the places, the remarks, the work and the verdict. */
#include "cli/description_text.h"

#include "cli/output.h"
#include "discover/bind_tree.h"
#include "discover/c_text.h"
#include "discover/verdict.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct printer {
    const struct description *description;
    const struct bind_options *options;
    struct arena arena;
    char folder[PATH_MAX]; /* the current one, or "" */
};

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static const char *location_text(struct printer *printer, struct location at) {
    if (!at.file) {
        return "";
    }
    size_t length = strlen(printer->folder);
    bool is_below =
        length > 1 && text_starts_with(at.file, printer->folder) && at.file[length] == '/';
    const char *file = plain_text(&printer->arena, is_below ? at.file + length + 1 : at.file);
    return at.line ? arena_format(&printer->arena, "%s:%u", file, at.line) : file;
}

static const char *evidence_text(unsigned evidence) {
    return (evidence & FROM_SOURCE) && (evidence & FROM_TRACE) ? "source and trace"
           : evidence & FROM_SOURCE                            ? "source"
           : evidence & FROM_TRACE                             ? "trace"
                                                               : "prototype";
}

/* ---- Places ---------------------------------------------------------------------------------- */

/* The most that a binding holds; 0 if that is not known. */
static double count_elements(const struct printer *printer, const struct place *place) {
    double count = 1;
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        count *= step_is_axis(step) ? (double)bind_axis_room(step, printer->options) : 1;
    }
    return count;
}

static const char *shape_text(struct printer *printer, const struct place *place) {
    struct arena *arena = &printer->arena;
    const char *shape = "";
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        size_t room = bind_axis_room(step, printer->options);
        const char *length = step->kind == STEP_LIST ? "links" : step->extent.length;
        if (step_is_axis(step)) {
            shape = arena_format(arena, "%s%s%s", shape, *shape ? ", " : "",
                                 length ? arena_format(arena, "%s <= %zu", length, room)
                                 : room ? arena_format(arena, "%zu", room)
                                        : "?");
        }
    }
    return plain_text(arena, arena_format(arena, "(%s)", shape));
}

static const char *add_note(struct arena *arena, const char *notes, const char *note) {
    return *notes ? arena_format(arena, "%s, %s", notes, note) : note;
}

static const char *notes_on(struct printer *printer, const struct place *place) {
    static const char *const storage[ROOT_KIND_COUNT] = {"",       "",       "global",
                                                         "static", "static", "common"};
    struct arena *arena = &printer->arena;
    const char *notes = place->root.is_thread_local ? "thread-local" : storage[place->root.kind];
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if (step->is_optional && !strstr(notes, "optional")) {
            notes = add_note(arena, notes, "optional");
        }
        if (step->tag) {
            notes = add_note(
                arena, notes,
                arena_format(arena, "if %s is %lld", step->tag, (long long)step->tag_value));
        }
        if (step->extent.stride_factor ||
            (step_is_axis(step) && extent_spacing(&step->extent) > 1)) {
            const char *factor = step->extent.stride_factor;
            notes = add_note(arena, notes,
                             arena_format(arena, "stride %zu%s%s", extent_spacing(&step->extent),
                                          factor ? " * " : "", factor ? factor : ""));
        }
    }
    const struct value_range ranges[] = {place->read, place->written};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i].known) {
            notes = add_note(arena, notes,
                             arena_format(arena, "%s %.4g to %.4g", i == 0 ? "read" : "wrote",
                                          ranges[i].low, ranges[i].high));
        }
    }
    if (place->evidence != printer->description->evidence) {
        notes =
            add_note(arena, notes, arena_format(arena, "%s only", evidence_text(place->evidence)));
    }
    return plain_text(arena, notes);
}

static bool print_places(struct printer *printer, struct error *error) {
    const struct description *description = printer->description;
    struct arena *arena = &printer->arena;
    struct text table = {0};
    text_append(&table, "\n\trole\tpath\ttype\tshape\tbytes\tat\tnotes\n");
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        for (size_t i = 0; i < description->place_count; i++) {
            const struct place *place = &description->places[i];
            if (place->role != role) {
                continue;
            }
            double bytes =
                place->type ? count_elements(printer, place) * (double)type_size(place->type) : 0;
            text_append(&table, "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", role_names[role],
                        plain_text(arena, place_path(arena, place)),
                        place->type ? type_names[place->type] : "-", shape_text(printer, place),
                        bytes > 0 ? arena_format(arena, "%.0f", bytes) : "?",
                        location_text(printer, place->used), notes_on(printer, place));
        }
    }
    return output_table(&table, error);
}

static void print_size(const struct printer *printer, const char *side, bool (*has)(enum role)) {
    double numbers = 0;
    bool is_known = true;
    for (size_t i = 0; i < printer->description->place_count; i++) {
        const struct place *place = &printer->description->places[i];
        if (place->type && has(place->role)) {
            numbers += count_elements(printer, place) * (double)type_parts(place->type);
            is_known = is_known && count_elements(printer, place) > 0;
        }
    }
    printf("%s%.0f number%s %s", is_known ? "" : "over ", numbers, numbers == 1 ? "" : "s", side);
}

/* ---- Remarks --------------------------------------------------------------------------------- */

static void add_remark(struct printer *printer, const struct remark *remark, struct text *table) {
    struct arena *arena = &printer->arena;
    const char *at = location_text(printer, remark->at);
    if (remark->last_line > remark->at.line) {
        at = arena_format(arena, "%s-%u", at, remark->last_line);
    }
    /* A short path is found in any text, so only what may hold one is searched. */
    bool may_hold_path = remark->evidence == FROM_SOURCE && remark->kind != UNKNOWN_UNBINDABLE;
    const char *text = remark->path && !(may_hold_path && strstr(remark->text, remark->path))
                           ? arena_format(arena, "%s: %s", remark->path, remark->text)
                           : remark->text;
    text_append(table, "\t%s\t%s\t%s\n", remark_names[remark->kind], at, plain_text(arena, text));
    for (size_t i = remark->chain_length; i > 1; i--) {
        text_append(table, "\t\t%s\t  %s is called by %s\n",
                    location_text(printer, remark->chain[i - 2].at),
                    plain_text(arena, remark->chain[i - 1].function),
                    plain_text(arena, remark->chain[i - 2].function));
    }
}

static bool print_remarks(struct printer *printer, bool impure, struct error *error) {
    struct text table = {0};
    for (size_t i = 0; i < printer->description->remark_count; i++) {
        const struct remark *remark = &printer->description->remarks[i];
        if (remark_is_impurity(remark->kind) == impure) {
            add_remark(printer, remark, &table);
        }
    }
    if (table.length > 0) {
        printf("\n%s\n", impure ? "Impurities" : "Not understood");
    }
    return (table.length == 0 && !table.failed) || output_table(&table, error);
}

static void print_verdict(struct printer *printer) {
    static const char *const meanings[VERDICT_COUNT] = {
        [VERDICT_IMPURE] = "A model would leave out the effects above.",
        [VERDICT_INCOMPLETE] = "There may be other inputs and outputs.",
        [VERDICT_EMPTY] = "A model needs both inputs and outputs.",
        [VERDICT_CANDIDATE] = "Nothing impure was found, and all was understood.",
    };
    const struct description *description = printer->description;
    const struct work *work = &description->work;
    if (work->calls > 0) {
        printf("\nA call takes %.4g FLOPs and %.4g instructions, reads %.4g bytes and writes %.4g; "
               "%.4g are distinct.\n",
               work->float_flops + work->double_flops, work->instructions, work->bytes_read,
               work->bytes_written, work->distinct_bytes);
    }
    enum verdict verdict = description_verdict(description);
    printf("\nVerdict: %s, with ", verdict_names[verdict]);
    print_size(printer, "in and ", role_is_input);
    print_size(printer, "out", role_is_output);
    printf(". %s\n", meanings[verdict]);
    struct cautions cautions = description_cautions(&printer->arena, description, printer->options);
    for (size_t i = 0; i < cautions.count; i++) {
        printf("%s\n", plain_text(&printer->arena, cautions.lines[i]));
    }
}

bool description_print(const struct description *description, const struct bind_options *options,
                       struct error *error) {
    struct printer printer = {.description = description, .options = options};
    if (!getcwd(printer.folder, sizeof printer.folder)) {
        printer.folder[0] = '\0';
    }
    printf("%s%s%s, from its %s", plain_text(&printer.arena, description->signature.name),
           description->defined.file ? " at " : "", location_text(&printer, description->defined),
           evidence_text(description->evidence));
    if (description->work.calls > 0) {
        printf(" of %zu call%s", (size_t)description->work.calls, plural(description->work.calls));
    }
    printf("\n");
    bool done = (description->place_count == 0 || print_places(&printer, error)) &&
                print_remarks(&printer, true, error) && print_remarks(&printer, false, error);
    if (done) {
        print_verdict(&printer);
    }
    arena_free(&printer.arena);
    return done;
}
