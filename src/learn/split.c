/* Groups rows by their inputs, and holds out blocks of groups. */
#include "learn/split.h"

#include "base/files.h"
#include "base/order.h"
#include "base/random.h"
#include "learn/calibrate.h"
#include "optics/levels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LEVELS = 2000, /* more are as good as a continuum */
    MOST_NUMBERS_SEARCHED = 256,
    FEWEST_FOR_BLOCKS = 8 * SPLIT_BLOCKS,
    LEVEL_PERIOD = 16, /* of so many levels, two calibrate and one tunes */
};

_Static_assert(3 * MOST_LEVELS <= SPLIT_MOST_HELD_LEVELS * LEVEL_PERIOD, "held levels must fit");

/* That of a guided row, which is in no group and has no say in where the others go. */
#define NO_LEADER UINT32_MAX

enum mark {
    MARK_TUNING = 1,
    MARK_CALIBRATION = 2,
    MARK_ROLE = MARK_TUNING | MARK_CALIBRATION,
    MARK_CONFLICTING = 4,
    MARK_INHERITED = 8,
};

struct groups {
    const struct binding *binding;
    const char *rows;
    size_t count;
    uint32_t *leaders;    /* of each row: the first row with its inputs */
    unsigned char *marks; /* of each leader */
    size_t drawn_end;     /* from here on all rows are guided */
};

static const char *row_at(const struct groups *groups, size_t index) {
    return groups->rows + index * groups->binding->row_bytes;
}

uint64_t split_hash_inputs(const struct binding *binding, const char *row) {
    uint64_t hash = 0;
    for (size_t done = 0; done < binding->input_bytes; done += sizeof hash) {
        uint64_t word = 0;
        size_t left = binding->input_bytes - done;
        memcpy(&word, row + done, left < sizeof word ? left : sizeof word);
        hash = random_mix(hash ^ word) + 1;
    }
    return hash;
}

/* How the buffers overlapped is an input too. */
static bool same_inputs(const struct binding *binding, const char *a, const char *b) {
    return memcmp(a, b, binding->input_bytes) == 0 &&
           memcmp(a + binding->value_bytes, b + binding->value_bytes, ROW_ALIASING_BYTES) == 0;
}

static bool find_leaders(struct groups *groups, struct split *split) {
    const struct binding *binding = groups->binding;
    size_t slot_count = 2 * groups->count + 1;
    uint32_t *slots = calloc(slot_count, sizeof *slots); /* a leader's index plus one */
    if (!slots) {
        return false;
    }
    for (uint32_t i = 0; i < groups->count; i++) {
        const char *row = row_at(groups, i);
        if (row_is_guided(binding, row)) {
            groups->leaders[i] = NO_LEADER;
            continue;
        }
        groups->drawn_end = i + 1;
        size_t slot = split_hash_inputs(binding, row) % slot_count;
        while (slots[slot] && !same_inputs(binding, row, row_at(groups, slots[slot] - 1))) {
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        }
        if (!slots[slot]) {
            slots[slot] = i + 1;
            split->distinct++;
        }
        uint32_t leader = groups->leaders[i] = slots[slot] - 1;
        if (!groups->marks[leader] &&
            memcmp(row, row_at(groups, leader), binding->row_bytes) != 0) {
            groups->marks[leader] = MARK_CONFLICTING;
            split->conflicting++;
        }
    }
    free(slots);
    return true;
}

static int compare_words(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left / (MARK_ROLE + 1);
    uint64_t b = *(const uint64_t *)right / (MARK_ROLE + 1);
    return (a > b) - (a < b);
}

/* Returns how many groups it has marked. */
static size_t mark_inherited(struct groups *groups, const struct split_roles *earlier) {
    size_t marked = 0;
    for (size_t row = 0; earlier->count > 0 && row < groups->count; row++) {
        uint64_t hash = split_hash_inputs(groups->binding, row_at(groups, row));
        const uint64_t *word =
            groups->leaders[row] == row
                ? bsearch(&hash, earlier->words, earlier->count, sizeof hash, compare_words)
                : NULL;
        if (word) {
            groups->marks[row] |= (unsigned char)(MARK_INHERITED | (*word & MARK_ROLE));
            marked++;
        }
    }
    return marked;
}

static bool is_to_be_marked(const struct groups *groups, size_t row) {
    return groups->leaders[row] == row && !(groups->marks[row] & MARK_INHERITED);
}

/* Each equal stretch of the groups holds a block of each kind, at a random place short of its ends.
 * The first and last calls, which are the extremes of a sweep, are thus trained on. */
static void mark_blocks(struct groups *groups, size_t distinct, size_t proof, uint64_t seed) {
    /* A fifth; but with few calls up to a third, so that a few may be wrong or refused. */
    size_t calibration = smaller(distinct / 5, SPLIT_MOST_HELD_OUT);
    calibration = calibration > 4 * proof ? calibration : smaller(distinct / 3, 4 * proof);
    const size_t totals[2] = {smaller(distinct / 10, SPLIT_MOST_HELD_OUT), calibration};
    size_t row = 0;
    size_t group = 0;
    for (size_t block = 0; block < SPLIT_BLOCKS; block++) {
        size_t first = block * distinct / SPLIT_BLOCKS;
        size_t spare = (block + 1) * distinct / SPLIT_BLOCKS - first;
        size_t lengths[2];
        for (int kind = 0; kind < 2; kind++) {
            lengths[kind] =
                (block + 1) * totals[kind] / SPLIT_BLOCKS - block * totals[kind] / SPLIT_BLOCKS;
            spare -= lengths[kind];
        }
        for (int kind = 0; kind < 2; kind++) {
            first += 1 + random_below(&seed, (spare - 1) / 2);
            for (; group < first + lengths[kind]; row++) {
                if (is_to_be_marked(groups, row) && group++ >= first) {
                    groups->marks[row] |= kind ? MARK_CALIBRATION : MARK_TUNING;
                }
            }
            first += lengths[kind];
        }
    }
}

static struct input_number input_of(const struct binding *binding, const struct held_levels *held) {
    return (struct input_number){binding->variables[held->variable], held->number};
}

bool split_is_at_held_level(const struct split_levels *levels, const struct binding *binding,
                            const char *row) {
    for (const struct held_levels *held = levels->inputs;
         held < levels->inputs + levels->input_count; held++) {
        double value;
        size_t place = input_number_read(input_of(binding, held), row, &value)
                           ? levels_place(held->values, held->count, value)
                           : held->count;
        if (place < held->count && held->values[place] == value) {
            return true;
        }
    }
    return false;
}

/* Leaves enough that the model is not then kept to the levels, and spares the outermost. */
static void mark_levels(struct groups *groups, struct held_levels *chosen, const double *levels,
                        size_t count, size_t period) {
    unsigned char marks[MOST_LEVELS] = {0};
    size_t held = smaller(count - LEVELS_MOST_EXACT - 1, (3 * count + period - 1) / period);
    for (size_t i = 0; i < held; i++) {
        size_t place = 1 + (2 * i + 1) * (count - 2) / (2 * held);
        marks[place] = i % 3 == 1 ? MARK_TUNING : MARK_CALIBRATION;
        chosen->values[chosen->count++] = levels[place];
    }
    struct input_number input = input_of(groups->binding, chosen);
    for (size_t row = 0; row < groups->count; row++) {
        double value;
        unsigned char mark = input_number_read(input, row_at(groups, row), &value)
                                 ? marks[levels_place(levels, count, value)]
                                 : 0;
        if (mark && (is_to_be_marked(groups, row) || groups->leaders[row] == NO_LEADER)) {
            groups->marks[row] = (unsigned char)((groups->marks[row] & MARK_CONFLICTING) | mark);
        }
    }
}

/* A parameter that each run sets once is the same on both sides of any block. Holding out some of
 * its levels whole, and so whole runs, is what tests the model between them. */
static void hold_out_levels(struct groups *groups, size_t distinct, struct split_levels *held) {
    size_t most = smaller(MOST_LEVELS,
                          distinct / LEVELS_FEWEST_REPEATS); /* copies of a call are no repeats */
    const struct binding *binding = groups->binding;
    size_t chosen_count = 0;
    size_t searched = 0;
    double levels[MOST_LEVELS];
    for (size_t v = 0; v < binding->variable_count; v++) {
        struct input_number input = {binding->variables[v], 0};
        size_t numbers = variable_has(input.variable, SIDE_IN) && !input.variable->is_fixed
                             ? variable_numbers(input.variable)
                             : 0;
        for (; input.number < numbers && chosen_count < SPLIT_MOST_LEVELLED_INPUTS &&
               searched++ < MOST_NUMBERS_SEARCHED;
             input.number++) {
            if (levels_find(binding, groups->rows, groups->drawn_end, input, levels, most) >
                LEVELS_MOST_EXACT) {
                held->inputs[chosen_count++] =
                    (struct held_levels){.variable = v, .number = input.number};
            }
        }
    }
    for (size_t i = 0; i < chosen_count; i++) {
        size_t count = levels_find(binding, groups->rows, groups->drawn_end,
                                   input_of(binding, &held->inputs[i]), levels, most);
        mark_levels(groups, &held->inputs[i], levels, count, LEVEL_PERIOD * chosen_count);
    }
    held->input_count = chosen_count;
}

/* Where outputs conflict every row is kept, so that each keeps its frequency; but not to calibrate,
 * where an input's repeats would pass for independent evidence. */
static void list_rows(const struct groups *groups, struct split *split) {
    for (uint32_t i = 0; i < groups->count; i++) {
        if (groups->leaders[i] == NO_LEADER) {
            split->training.indices[split->training.count] = i;
            split->training.count += groups->marks[i] == 0; /* unless at a level that is held out */
            continue;
        }
        unsigned marks = groups->marks[groups->leaders[i]];
        struct row_list *list = marks & MARK_TUNING        ? &split->tuning
                                : marks & MARK_CALIBRATION ? &split->calibration
                                                           : &split->training;
        if (groups->leaders[i] == i || (marks & MARK_CONFLICTING && list != &split->calibration)) {
            list->indices[list->count++] = i;
        } else {
            split->repeated++;
        }
        if (list == &split->calibration && is_to_be_marked(groups, i)) {
            split->recent.indices[split->recent.count++] = i;
        }
    }
}

/* A third calibrate, and a tenth of those may be refused. Each block needs a few rows too. */
static bool check_enough(size_t count, size_t distinct, double promise, struct error *error) {
    size_t fewest = calls_to_prove(promise) * 10 / 3;
    fewest = fewest > FEWEST_FOR_BLOCKS ? fewest : FEWEST_FOR_BLOCKS;
    if (count < fewest) {
        return FAIL(
            error, PHASM_ERROR_TRAINING,
            "only %zu row%s captured, and a promise of %g%% needs at least %zu (ten thousand "
            "or more for a good model); capture more calls",
            count, count == 1 ? " was" : "s were", 100 * promise, fewest);
    }
    return distinct >= fewest ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "the %zu rows have only %zu distinct input%s, and a promise of %g%% needs at least "
                "%zu; capture more varied calls, or bind the inputs that vary",
                count, distinct, distinct == 1 ? "" : "s", 100 * promise, fewest);
}

bool split_rows(const struct binding *binding, const void *rows, size_t count, double promise,
                uint64_t seed, struct split *split, struct error *error) {
    return split_rows_after(&(struct split_roles){0}, binding, rows, count, promise, seed, split,
                            error);
}

bool split_rows_after(const struct split_roles *earlier, const struct binding *binding,
                      const void *rows, size_t count, double promise, uint64_t seed,
                      struct split *split, struct error *error) {
    *split = (struct split){0};
    struct groups groups = {
        binding, rows, count, calloc(count + 1, sizeof(uint32_t)), calloc(count + 1, 1), 0};
    bool grouped = groups.leaders && groups.marks && find_leaders(&groups, split);
    struct row_list *lists[] = {&split->training, &split->tuning, &split->calibration,
                                &split->recent};
    for (size_t i = 0; i < sizeof lists / sizeof(struct row_list *); i++) {
        *lists[i] =
            (struct row_list){rows, binding->row_bytes, calloc(count + 1, sizeof(uint32_t)), 0};
        grouped = grouped && lists[i]->indices;
    }
    bool done = grouped ? check_enough(count, split->distinct, promise, error) : FAIL_MEMORY(error);
    if (done) {
        size_t unmarked = split->distinct - mark_inherited(&groups, earlier);
        if (unmarked >= FEWEST_FOR_BLOCKS) {
            mark_blocks(&groups, unmarked, calls_to_prove(promise), seed);
        }
        hold_out_levels(&groups, split->distinct, &split->levels);
        list_rows(&groups, split);
        done = (split->training.count > 0 && split->tuning.count > 0 &&
                split->calibration.count > 0) ||
               FAIL(error, PHASM_ERROR_TRAINING,
                    "too few of the rows that the earlier model held out are left; capture more "
                    "calls, or train without --from");
    }
    free(groups.leaders);
    free(groups.marks);
    return done;
}

/* The first words of their file. */
struct roles_header {
    char magic[8];
    uint64_t version;
};
static const struct roles_header roles_header = {{'P', 'H', 'A', 'S', 'M', 'S', 'P', 'L'}, 1};

enum {
    HEADER_WORDS = sizeof roles_header / sizeof(uint64_t)
};

bool split_roles_save(const struct split *split, const struct binding *binding, const char *folder,
                      unsigned version, struct error *error) {
    const struct row_list *lists[] = {[0] = &split->training,
                                      [MARK_TUNING] = &split->tuning,
                                      [MARK_CALIBRATION] = &split->calibration};
    size_t rows = split->training.count + split->tuning.count + split->calibration.count;
    uint64_t *words = calloc(HEADER_WORDS + rows, sizeof *words);
    char *path = model_split_path(folder, version);
    size_t count = HEADER_WORDS;
    for (unsigned role = 0; words && role <= MARK_CALIBRATION; role++) {
        for (size_t i = 0; i < lists[role]->count; i++) {
            const char *row = row_list_at(lists[role], i);
            words[count] = (split_hash_inputs(binding, row) & ~(uint64_t)MARK_ROLE) | role;
            count += !row_is_guided(binding, row); /* it may share its inputs with any other */
        }
    }
    bool saved = (words && path) || FAIL_MEMORY(error);
    if (saved) {
        memcpy(words, &roles_header, sizeof roles_header);
        qsort(words + HEADER_WORDS, count - HEADER_WORDS, sizeof *words, compare_words);
        saved = file_replace(path, words, count * sizeof *words, error);
    }
    free(path);
    free(words);
    return saved;
}

static bool check_roles(const uint64_t *words, size_t size, struct error *error) {
    if (size < sizeof roles_header || size % sizeof *words != 0 ||
        memcmp(words, roles_header.magic, sizeof roles_header.magic) != 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "is damaged; remove it, or train without --from");
    }
    return words[1] == roles_header.version ||
           FAIL(error, PHASM_ERROR_FORMAT,
                "has format version %" PRIu64 ", but this phasm reads up to %" PRIu64
                "; upgrade phasm",
                words[1], roles_header.version);
}

bool split_roles_load(const char *folder, unsigned version, struct split_roles *roles,
                      struct error *error) {
    *roles = (struct split_roles){0};
    char *path = model_split_path(folder, version);
    if (!path || version == 0 || access(path, F_OK) != 0) {
        bool has_none = path || FAIL_MEMORY(error);
        free(path);
        return has_none;
    }
    size_t size = 0;
    uint64_t *words = (void *)file_read(path, (size_t)INT32_MAX * sizeof *words, &size, error);
    bool loaded = words && (check_roles(words, size, error) || FAIL_WITHIN(error, "%s ", path));
    if (loaded) {
        memmove(words, words + HEADER_WORDS, size - sizeof roles_header);
        *roles = (struct split_roles){words, size / sizeof *words - HEADER_WORDS};
    } else {
        free(words);
    }
    free(path);
    return loaded;
}

void split_free(struct split *split) {
    free(split->recent.indices);
    free(split->training.indices);
    free(split->tuning.indices);
    free(split->calibration.indices);
    *split = (struct split){0};
}
