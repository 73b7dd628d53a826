/* Groups rows by their inputs, and holds out blocks of groups. */
#include "learn/split.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELD_OUT_SHARE = 10,
    FEWEST_HELD_OUT = 4,
    /* Few enough to be long, and enough to visit every stage of a run. */
    MOST_BLOCKS = 16,
};

enum mark {
    MARK_HELD_OUT = 1,
    MARK_CONFLICTING = 2
};

struct groups {
    const struct binding *binding;
    const char *rows;
    size_t count;
    uint32_t *leaders;    /* of each row: the first row with its inputs */
    unsigned char *marks; /* of each leader */
};

static const char *row_at(const struct groups *groups, size_t index) {
    return groups->rows + index * groups->binding->row_bytes;
}

static uint64_t hash_inputs(const struct binding *binding, const char *row) {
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
        size_t slot = hash_inputs(binding, row) % slot_count;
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

/* One block lies in each equal stretch of the groups, at a random place short of its ends. The
 * first and last calls, which are the extremes of a sweep, are thus trained on. */
static void mark_blocks(struct groups *groups, size_t distinct, uint64_t seed) {
    size_t held_out = distinct / HELD_OUT_SHARE;
    held_out = held_out < FEWEST_HELD_OUT ? FEWEST_HELD_OUT : held_out;
    held_out = held_out > SPLIT_MOST_HELD_OUT ? SPLIT_MOST_HELD_OUT : held_out;
    size_t blocks = held_out < MOST_BLOCKS ? held_out : MOST_BLOCKS;
    size_t row = 0;
    size_t group = 0;
    for (size_t block = 0; block < blocks; block++) {
        size_t stretch = block * distinct / blocks;
        size_t room = (block + 1) * distinct / blocks - stretch;
        size_t length = (block + 1) * held_out / blocks - block * held_out / blocks;
        size_t first = stretch + 1 + random_below(&seed, room - length - 1);
        for (; group < first + length; row++) {
            if (groups->leaders[row] == row && group++ >= first) {
                groups->marks[row] |= MARK_HELD_OUT;
            }
        }
    }
}

/* Where outputs conflict every row is kept, so that each keeps its frequency. */
static void list_rows(const struct groups *groups, struct split *split) {
    for (uint32_t i = 0; i < groups->count; i++) {
        unsigned marks = groups->marks[groups->leaders[i]];
        struct row_list *list = marks & MARK_HELD_OUT ? &split->held_out : &split->training;
        if (groups->leaders[i] == i || marks & MARK_CONFLICTING) {
            list->indices[list->count++] = i;
        } else {
            split->repeated++;
        }
    }
}

static bool check_enough(size_t count, size_t distinct, struct error *error) {
    if (count < SPLIT_FEWEST_INPUTS) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "only %zu usable row%s captured, and training needs at least %d (thousands for "
                    "a good model); capture more calls",
                    count, count == 1 ? " was" : "s were", SPLIT_FEWEST_INPUTS);
    }
    return distinct >= SPLIT_FEWEST_INPUTS ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "the %zu usable rows have only %zu distinct input%s, and training needs at least "
                "%d; capture more varied calls, or bind the inputs that vary",
                count, distinct, distinct == 1 ? "" : "s", SPLIT_FEWEST_INPUTS);
}

bool split_rows(const struct binding *binding, const void *rows, size_t count, uint64_t seed,
                struct split *split, struct error *error) {
    *split = (struct split){.training.indices = calloc(count + 1, sizeof(uint32_t)),
                            .held_out.indices = calloc(count + 1, sizeof(uint32_t))};
    struct groups groups = {binding, rows, count, calloc(count + 1, sizeof(uint32_t)),
                            calloc(count + 1, 1)};
    bool grouped = split->training.indices && split->held_out.indices && groups.leaders &&
                   groups.marks && find_leaders(&groups, split);
    bool done = grouped ? check_enough(count, split->distinct, error) : FAIL_MEMORY(error);
    if (done) {
        mark_blocks(&groups, split->distinct, seed);
        list_rows(&groups, split);
    }
    free(groups.leaders);
    free(groups.marks);
    return done;
}

void split_free(struct split *split) {
    free(split->training.indices);
    free(split->held_out.indices);
    *split = (struct split){0};
}
