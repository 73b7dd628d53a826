/* Gathers the elements of an array into a few boxes, each of one role. */
#include "discover/trace/tally.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_BOXES = 16,
    /* Two elements are no evidence of a stride. */
    FEWEST_STRIDED = 3
};

struct slice {
    struct element **items;
    size_t count;
};

struct splitter {
    struct arena *arena;
    size_t axis_count;
    struct boxes boxes;
};

static int compare_elements(const void *left, const void *right, void *axis_count) {
    const struct element *one = *(struct element *const *)left;
    const struct element *other = *(struct element *const *)right;
    for (size_t i = 0; i < *(size_t *)axis_count; i++) {
        if (one->index[i] != other->index[i]) {
            return one->index[i] < other->index[i] ? -1 : 1;
        }
    }
    return 0;
}

/* The elements from `start` on that share its index along the axis. */
static struct slice row_at(struct slice all, size_t start, size_t axis) {
    size_t end = start;
    while (end < all.count && all.items[end]->index[axis] == all.items[start]->index[axis]) {
        end++;
    }
    return (struct slice){all.items + start, end - start};
}

static bool are_alike(const struct splitter *splitter, struct slice one, struct slice other,
                      size_t axis) {
    size_t inner_bytes = (splitter->axis_count - axis - 1) * sizeof(int64_t);
    for (size_t i = 0; one.count == other.count && i < one.count; i++) {
        if (one.items[i]->role != other.items[i]->role ||
            memcmp(one.items[i]->index + axis + 1, other.items[i]->index + axis + 1, inner_bytes) !=
                0) {
            return false;
        }
    }
    return one.count == other.count;
}

/* How many rows from the first on are alike and evenly spaced. */
static size_t count_rows(const struct splitter *splitter, struct slice all, size_t axis,
                         int64_t *every) {
    struct slice first = row_at(all, 0, axis);
    int64_t start = first.items[0]->index[axis];
    *every = first.count < all.count ? all.items[first.count]->index[axis] - start : 1;
    size_t rows = 1;
    while (rows * first.count < all.count) {
        struct slice row = row_at(all, rows * first.count, axis);
        if (row.items[0]->index[axis] != start + (int64_t)rows * *every ||
            !are_alike(splitter, first, row, axis)) {
            break;
        }
        rows++;
    }
    rows = *every > 1 && rows < FEWEST_STRIDED ? 1 : rows;
    *every = rows > 1 ? *every : 1;
    return rows;
}

static void split(struct splitter *splitter, struct slice all, size_t axis, struct box box) {
    if (axis == splitter->axis_count) {
        box.role = all.items[0]->role;
        ARENA_APPEND(splitter->arena, splitter->boxes.items, splitter->boxes.count, box);
        return;
    }
    while (all.count > 0 && splitter->boxes.count <= MOST_BOXES) {
        struct slice first = row_at(all, 0, axis);
        size_t taken = count_rows(splitter, all, axis, &box.every[axis]) * first.count;
        box.along[axis] =
            (struct interval){all.items[0]->index[axis], all.items[taken - 1]->index[axis]};
        split(splitter, first, axis + 1, box);
        all = (struct slice){all.items + taken, all.count - taken};
    }
}

static int64_t common_divisor(int64_t one, int64_t other) {
    return other ? common_divisor(other, one % other) : llabs(one);
}

/* An output with gaps in it keeps some of its old values, so it is both. */
static struct box enclose(struct slice all, size_t axis_count) {
    const struct element *first = all.items[0];
    struct box box = {.role = first->role, .encloses = true};
    double volume = 1;
    for (size_t axis = 0; axis < axis_count; axis++) {
        struct interval along = {first->index[axis], first->index[axis]};
        int64_t every = 0;
        for (size_t i = 0; i < all.count; i++) {
            int64_t index = all.items[i]->index[axis];
            along.low = index < along.low ? index : along.low;
            along.high = index > along.high ? index : along.high;
            every = every == 1 ? 1 : common_divisor(index - first->index[axis], every);
        }
        box.along[axis] = along;
        box.every[axis] = every ? every : 1;
        int64_t steps = (along.high - along.low) / box.every[axis];
        volume *= (double)(steps + 1);
    }
    for (size_t i = 0; i < all.count; i++) {
        box.role = all.items[i]->role == box.role ? box.role : ROLE_BOTH;
    }
    box.role = box.role == ROLE_OUTPUT && (double)all.count < volume ? ROLE_BOTH : box.role;
    return box;
}

static bool holds(const struct box *box, const struct element *element, size_t axis_count) {
    for (size_t i = 0; i < axis_count; i++) {
        int64_t index = element->index[i];
        if (index < box->along[i].low || index > box->along[i].high ||
            (box->every[i] > 1 && (index - box->along[i].low) % box->every[i] != 0)) {
            return false;
        }
    }
    return true;
}

struct boxes partition(struct arena *arena, struct element **elements, size_t count,
                       size_t axis_count, bool as_one) {
    struct slice all = {elements, count};
    struct splitter splitter = {arena, axis_count, {0}};
    if (!as_one) {
        qsort_r(elements, count, sizeof(struct element *), compare_elements, &axis_count);
        split(&splitter, all, 0, (struct box){0});
    }
    struct boxes boxes = splitter.boxes;
    if (as_one || boxes.count > MOST_BOXES) {
        struct box box = enclose(all, axis_count);
        boxes = (struct boxes){arena_copy(arena, &box, 1, sizeof box), 1};
    }
    for (struct box *box = boxes.items; box < boxes.items + boxes.count; box++) {
        for (size_t i = 0; i < count; i++) {
            if (holds(box, elements[i], axis_count)) {
                range_widen(&box->read, elements[i]->read);
                range_widen(&box->written, elements[i]->written);
            }
        }
    }
    return boxes;
}
