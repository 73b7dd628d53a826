/* Holds imported rows to what a captured row obeys, and names their shard after their contents. */
#include "tables/intake.h"

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "optics/builder.h"
#include "store/claim.h"
#include "tables/draft.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct shard_output {
    FILE *file;
    size_t row_bytes;
    size_t count_offset;
    char row[]; /* padded with zeros to whole words */
};

static struct shard_name name_of(const struct intake *intake) {
    struct shard_name name;
    snprintf(name.text, sizeof name.text, "%s-imported-%016" PRIx64 "%016" PRIx64 SHARD_ENDING,
             fingerprint_text(intake->layout->binding->fingerprint).digits, intake->digest[0],
             intake->digest[1]);
    return name;
}

static bool fail_to_write(const struct intake *intake, struct error *error) {
    return FAIL_ERRNO(error, "cannot write to %s", intake->captures);
}

bool intake_begin(struct intake *intake, struct error *error) {
    const struct layout *layout = intake->layout;
    columns_report(&intake->columns, intake->path);
    bool has_aliasing = false;
    for (size_t i = 0; i < intake->columns.count; i++) {
        has_aliasing |= intake->columns.items[i].field == &layout->fields[layout->aliasing];
    }
    struct shard_output *output = calloc(1, sizeof *output + layout->row_bytes + sizeof(uint64_t));
    intake->output = output;
    struct npy_header header = {.fields = layout->header.fields,
                                .field_count = layout->aliasing + has_aliasing};
    char *bytes = output ? npy_print(&header, &output->count_offset) : NULL;
    char *beside = text_format("%s/", intake->captures);
    bool begun = ((bytes && beside) || FAIL_MEMORY(error)) &&
                 (intake->draft = draft_new(beside, error)) != NULL;
    if (begun) {
        output->row_bytes = has_aliasing ? layout->row_bytes : layout->binding->value_bytes;
        output->file = fopen(intake->draft->path, "we");
        begun = (output->file && fwrite(bytes, header.data_offset, 1, output->file) == 1) ||
                fail_to_write(intake, error);
    }
    free(beside);
    free(bytes);
    return begun;
}

/* ---- One row -------------------------------------------------------------------------------- */

struct filling {
    struct intake *intake;
    intake_source *source;
    void *context;
    bool knows_presence; /* the lengths and tags are in the row */
    bool deferred;       /* a value was refused that the call may not have had */
};

static bool fill_column(struct filling *filling, size_t index, struct error *error) {
    const struct column *column = &filling->intake->columns.items[index];
    const struct field *field = column->field;
    bool conditional = field && field->variable && field->variable->conditional;
    if (!field || (filling->knows_presence && !conditional)) {
        return true;
    }
    char *row = filling->intake->output->row;
    char *first = row + field->offset + column->cell * type_size(type_of_part(field->type));
    for (size_t i = 0; i < column->count; i++) {
        struct target target = {column->type, first + i * type_size(field->type)};
        size_t element = column->cell / type_parts(field->type) + i;
        if ((filling->knows_presence && !field_has(field, row, element)) ||
            filling->source(filling->context, index, i, target, error)) {
            continue;
        }
        if (filling->knows_presence || !conditional) {
            return column->count > 1
                       ? FAIL_WITHIN(error, "column \"%s\", element %zu: ", column->name, i)
                       : FAIL_WITHIN(error, "column %zu (\"%s\"): ", index + 1, column->name);
        }
        memset(target.bytes, 0, type_size(target.type));
        filling->deferred = true;
    }
    return true;
}

static bool fill(struct filling *filling, struct error *error) {
    bool filled = true;
    for (size_t i = 0; filled && i < filling->intake->columns.count; i++) {
        filled = fill_column(filling, i, error);
    }
    return filled;
}

/* Returns how many elements it changed. */
static size_t clear_absent(const struct layout *layout, char *row) {
    static const char zeros[2 * sizeof(long double)];
    size_t changed = 0;
    for (size_t i = 0; i < layout->aliasing; i++) {
        const struct field *field = &layout->fields[i];
        size_t size = type_size(field->type);
        for (size_t element = 0; field->variable->conditional && element < field->count;
             element++) {
            char *bytes = row + field->offset + element * size;
            if (memcmp(bytes, zeros, size) != 0 && !field_has(field, row, element)) {
                memset(bytes, 0, size);
                changed++;
            }
        }
    }
    return changed;
}

static bool check_length(const phasm_node *node, const char *row, enum side side,
                         struct error *error) {
    const phasm_variable *length = node->control;
    const phasm_variable here = {.node = node, .conditional = true};
    for (size_t i = 0; i < node_entries(node); i++) {
        int64_t value = row_control(row, length, side, i, node_entries(node));
        if ((uint64_t)value > node->count && row_has(row, &here, side, i)) {
            bool is_after = side == SIDE_OUT && length->direction == PHASM_INOUT;
            return FAIL(error, PHASM_ERROR_FORMAT,
                        "the length \"%s%s\" is %" PRId64 ", but must be from 0 to %zu",
                        length->name, is_after ? INOUT_SUFFIX : "", value, node->count);
        }
    }
    return true;
}

static bool check_lengths(const struct binding *binding, const char *row, struct error *error) {
    bool valid = true;
    for (size_t i = 0; valid && i < binding->node_count; i++) {
        const phasm_node *node = binding->nodes[i];
        for (enum side side = SIDE_IN; valid && side < SIDE_COUNT; side++) {
            unsigned directions = node->directions | (node->variable ? PHASM_IN : 0U);
            valid = !node->control || !optic_is_traversal(node->optic) ||
                    !(directions >> side & 1U) || check_length(node, row, side, error);
        }
    }
    return valid;
}

static void digest_row(struct intake *intake) {
    for (size_t i = 0; i < intake->layout->row_bytes; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, intake->output->row + i, sizeof word);
        uint64_t state = intake->digest[0] ^ word;
        intake->digest[0] = random_next(&state);
        intake->digest[1] = random_mix(intake->digest[1] + intake->digest[0]);
    }
}

bool intake_add(struct intake *intake, intake_source *source, void *context, struct error *error) {
    struct shard_output *output = intake->output;
    memset(output->row, 0, intake->layout->row_bytes);
    struct filling filling = {.intake = intake, .source = source, .context = context};
    if (!fill(&filling, error)) {
        return false;
    }
    /* Clearing an absent length makes more elements absent. */
    for (size_t changed = 1; changed > 0; intake->cleared += changed) {
        changed = clear_absent(intake->layout, output->row);
    }
    filling.knows_presence = true;
    if (!check_lengths(intake->layout->binding, output->row, error) ||
        (filling.deferred && !fill(&filling, error))) {
        return false;
    }
    digest_row(intake);
    intake->rows++;
    return fwrite(output->row, output->row_bytes, 1, output->file) == 1 ||
           fail_to_write(intake, error);
}

/* ---- The shard ------------------------------------------------------------------------------ */

static void close_output(struct intake *intake) {
    if (intake->output && intake->output->file) {
        fclose(intake->output->file);
    }
    free(intake->output);
    intake->output = NULL;
    columns_free(&intake->columns);
}

bool intake_end(struct intake *intake, struct error *error) {
    if (intake->rows == 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "it has no rows");
    }
    if (intake->cleared > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: ignoring %" PRIu64 " value%s past a length or in an inactive case",
                    intake->path, intake->cleared, intake->cleared == 1 ? "" : "s");
    }
    FILE *file = intake->output->file;
    bool written = (fseek(file, (long)intake->output->count_offset, SEEK_SET) == 0 &&
                    fputs(npy_count(intake->rows).digits, file) >= 0 && fflush(file) == 0) ||
                   fail_to_write(intake, error);
    written = written && draft_sync(intake->draft, error);
    close_output(intake);
    return written;
}

bool intake_accept(struct intake *intake, bool *added, struct error *error) {
    /* Shards are read in the order of their times, which the file system keeps only coarsely. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    utimensat(AT_FDCWD, intake->draft->path, times, 0);
    enum claim claim =
        claim_name(intake->draft->path, intake->captures, name_of(intake).text, error);
    *added = claim == CLAIM_WON;
    return claim != CLAIM_FAILED;
}

void intake_withdraw(const struct intake *intake) {
    char *path = text_format("%s/%s", intake->captures, name_of(intake).text);
    if (path) {
        unlink(path);
    }
    free(path);
}

void intake_free(struct intake *intake) {
    close_output(intake);
    draft_free(intake->draft);
}
