/* Decides which of one description's remarks the other settles. */
#include "discover/merge_remarks.h"

#include "base/files.h"
#include "discover/overlap.h"
#include "discover/verdict.h"

#include <string.h>

static bool has_remark(const struct description *description, unsigned kinds) {
    for (size_t i = 0; i < description->remark_count; i++) {
        if (kinds >> description->remarks[i].kind & 1) {
            return true;
        }
    }
    return false;
}

bool description_is_whole_source(const struct description *description) {
    return description->evidence == FROM_SOURCE &&
           !has_remark(description, ~(1U << UNKNOWN_UNBINDABLE));
}

/* Behind these lies code that the source did not show. */
static const unsigned HIDES_CODE = 1U << UNKNOWN_FUNCTION_POINTER | 1U << UNKNOWN_MISSING_BODY |
                                   1U << UNKNOWN_CPP | 1U << UNKNOWN_LIMIT;
/* What running the line reveals. */
static const unsigned TRACEABLE =
    HIDES_CODE | 1U << UNKNOWN_ASSEMBLY | 1U << UNKNOWN_CAST | 1U << UNKNOWN_MEMORY;

/* The two may have been made in different folders, so only names of files are compared. */
static bool covers_line(const struct remark *region, struct location at) {
    unsigned last = region->last_line ? region->last_line : region->at.line;
    return region->at.file && at.file && at.line >= region->at.line && at.line <= last &&
           strcmp(file_name(region->at.file), file_name(at.file)) == 0;
}

static bool is_unreached(const struct description *trace, struct location at) {
    for (size_t i = 0; i < trace->remark_count; i++) {
        if (trace->remarks[i].kind == UNKNOWN_UNREACHED && covers_line(&trace->remarks[i], at)) {
            return true;
        }
    }
    return false;
}

static bool was_run(const struct description *trace, const struct remark *remark) {
    bool ran = (trace->evidence & FROM_TRACE) && !is_unreached(trace, remark->at);
    for (size_t i = 0; ran && i < remark->chain_length; i++) {
        ran = !is_unreached(trace, remark->chain[i].at);
    }
    return ran;
}

static const char *function_of(const struct remark *remark) {
    return remark->chain_length ? remark->chain[remark->chain_length - 1].function : "";
}

/* A trace lists no lines of a function that it never entered. */
static bool has_entered(const struct description *trace, const char *function) {
    bool entered = strcmp(function, trace->signature.name) == 0;
    for (size_t i = 0; !entered && *function && i < trace->remark_count; i++) {
        entered = trace->remarks[i].kind == UNKNOWN_UNREACHED &&
                  strcmp(function_of(&trace->remarks[i]), function) == 0;
    }
    return entered;
}

static bool is_reached_by(const struct description *other, const struct remark *region) {
    if (other->evidence & FROM_SOURCE) {
        return !has_remark(other, HIDES_CODE | 1U << UNKNOWN_PARSE_ERROR) &&
               !is_unreached(other, region->at);
    }
    for (size_t i = 0; i < other->remark_count; i++) {
        if (other->remarks[i].kind == UNKNOWN_UNREACHED &&
            (covers_line(region, other->remarks[i].at) ||
             covers_line(&other->remarks[i], region->at))) {
            return false;
        }
    }
    return has_entered(other, function_of(region));
}

/* Whether the other description has a length for the array that fits what this trace met. */
static bool has_length_in(const struct description *other, const struct description *trace,
                          const struct remark *remark) {
    struct arena arena = {0};
    bool found = false;
    for (size_t i = 0; remark->path && i < trace->place_count; i++) {
        const struct place *seen = &trace->places[i];
        bool is_meant = strcmp(place_path(&arena, seen), remark->path) == 0;
        for (size_t k = 0; is_meant && !found && k < other->place_count; k++) {
            found = place_explains(&other->places[k], seen, trace);
        }
    }
    arena_free(&arena);
    return found;
}

void merge_keep_unsettled(struct description *merged, const struct description *own,
                          const struct description *other, bool other_leads) {
    for (size_t i = 0; i < own->remark_count; i++) {
        const struct remark *remark = &own->remarks[i];
        bool is_settled = remark->kind == UNKNOWN_UNBINDABLE; /* to be worked out again */
        if (remark->kind == UNKNOWN_UNREACHED) {
            is_settled = other->evidence && is_reached_by(other, remark);
        } else if ((remark->kind == UNKNOWN_CAST || remark->kind == UNKNOWN_EXTENT) &&
                   remark->evidence == FROM_TRACE) {
            /* A trace sees bytes, and the source their types. */
            is_settled = description_is_whole_source(other) ||
                         (remark->kind == UNKNOWN_EXTENT && other_leads &&
                          has_length_in(other, own, remark));
        } else if (TRACEABLE >> remark->kind & 1 && remark->evidence == FROM_SOURCE) {
            is_settled = other->evidence == FROM_TRACE && was_run(other, remark);
        }
        if (!is_settled) {
            description_add_remark(merged, remark);
        }
    }
}
