/* Builds the specimens, and makes up rows. */
#include "fuzz/specimens.h"

#include "base/random.h"
#include "fuzz/harness.h"

#include <stdio.h>

static phasm_variable *add(phasm_builder *builder, phasm_type type, const char *name, size_t count,
                           phasm_direction direction) {
    phasm_node *node = phasm_local(builder, name);
    node = count > 0 ? phasm_array(node, count, type_size(type)) : node;
    return phasm_primitive(node, (int)type, name, direction);
}

static void build_plain(phasm_builder *builder) {
    phasm_set_mlp(builder, 2, 5);
    phasm_bounds(add(builder, PHASM_DOUBLE, "x", 0, PHASM_IN), 0, 4);
    add(builder, PHASM_FLOAT, "y", 2, PHASM_IN);
    phasm_tolerance(add(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), 0.1, 0.01);
}

static void build_isos(phasm_builder *builder) {
    phasm_variable *start = add(builder, PHASM_DOUBLE, "start", 0, PHASM_IN);
    phasm_as_log(phasm_as_affine(add(builder, PHASM_DOUBLE, "density", 0, PHASM_IN), 2, 1));
    phasm_as_angle(add(builder, PHASM_FLOAT, "phase", 0, PHASM_INOUT), 360);
    phasm_as_category(add(builder, PHASM_INT16, "kind", 0, PHASM_INOUT));
    phasm_fixed(add(builder, PHASM_UINT8, "order", 0, PHASM_IN));
    phasm_as_type(add(builder, PHASM_DOUBLE, "count", 0, PHASM_OUT), PHASM_INT32);
    phasm_as_change(add(builder, PHASM_DOUBLE, "end", 0, PHASM_OUT), start);
    phasm_as_signed_log(add(builder, PHASM_DOUBLE, "flux", 0, PHASM_OUT), 0.5);
    phasm_status(add(builder, PHASM_INT32, "status", 0, PHASM_OUT), 0);
    phasm_variable *mass = phasm_bounds(add(builder, PHASM_DOUBLE, "mass", 2, PHASM_INOUT), 0, 9);
    phasm_conserve(mass, "matter", (double[]){1, 2}, 2);
    phasm_set_total(builder, "matter", 0.5);
}

static void build_shapes(phasm_builder *builder) {
    phasm_variable *length = add(builder, PHASM_INT32, "n", 0, PHASM_INOUT);
    phasm_variable *step = add(builder, PHASM_UINT64, "step", 0, PHASM_IN);
    phasm_variable *tag = add(builder, PHASM_INT8, "tag", 0, PHASM_IN);
    phasm_node *rows = phasm_array(phasm_deref(phasm_local(builder, "grid")), 2, 16);
    rows = phasm_stride(phasm_length(rows, length), step);
    phasm_primitive(phasm_array(rows, 2, 8), PHASM_DOUBLE, "grid", PHASM_INOUT);
    phasm_node *link = phasm_list(phasm_deref(phasm_local(builder, "list")), 0, 2, "links");
    phasm_node *extra = phasm_optional(phasm_deref(phasm_field(link, "extra", 8)), "has");
    phasm_primitive(extra, PHASM_FLOAT, "extra", PHASM_IN);
    phasm_node *shape = phasm_local(builder, "shape");
    phasm_primitive(phasm_case(shape, tag, 1), PHASM_DOUBLE, "radius", PHASM_OUT);
    phasm_primitive(phasm_case(shape, tag, 2), PHASM_INT64, "sides", PHASM_IN);
}

static void build_types(phasm_builder *builder) {
    phasm_set_torch_model(builder, "/model.pt", "flat");
    for (int type = 1; type < TYPE_COUNT; type++) {
        char name[8];
        snprintf(name, sizeof name, "v%d", type);
        add(builder, (phasm_type)type, name, 0, type % 2 ? PHASM_IN : PHASM_OUT);
    }
    add(builder, PHASM_DOUBLE, "\xce\x94 'T', \"K\"", 0, PHASM_IN);
    add(builder, PHASM_DOUBLE, "=a[1]", 0, PHASM_OUT);
}

const struct binding *specimen(size_t index) {
    static void (*const builds[SPECIMEN_COUNT])(phasm_builder *) = {build_plain, build_isos,
                                                                    build_shapes, build_types};
    static struct binding *bindings[SPECIMEN_COUNT];
    index %= SPECIMEN_COUNT;
    if (!bindings[index]) {
        struct error error;
        phasm_builder *builder = phasm_builder_new("specimen");
        builds[index](builder);
        bindings[index] = binding_finish(builder, &error);
        REQUIRE(bindings[index] != NULL, error.text);
    }
    return bindings[index];
}

/* An integer may be a length, so it stays within every count above 0. A float has so few
 * values that a codec keeps to them. */
static void invent_values(const phasm_variable *variable, enum side side, char *row,
                          uint64_t *random) {
    phasm_type type = type_of_part(variable->type);
    for (size_t i = 0; i < variable_numbers(variable); i++) {
        char *place = row + variable->offset[side] + i * type_size(type);
        if (variable->is_status) {
            type_store_integer(type, place, variable->success);
        } else if (!row_has(row, variable, side, i / type_parts(variable->type))) {
            continue;
        } else if (type_is_integer(type)) {
            type_store_integer(type, place, variable->is_fixed || random_below(random, 4) > 0);
        } else {
            uint64_t levels = variable->is_fixed ? 1 : type == PHASM_FLOAT ? 3 : 64;
            type_store(type, place, (double)(1 + random_below(random, levels)) / 32);
        }
    }
}

char *rows_invent(const struct binding *binding, size_t count) {
    char *rows = calloc(count, binding->row_bytes);
    REQUIRE(rows != NULL, NULL);
    uint64_t random = 1;
    for (char *row = rows; row < rows + count * binding->row_bytes; row += binding->row_bytes) {
        for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
            for (size_t i = 0; i < binding->variable_count; i++) {
                if (variable_has(binding->variables[i], side)) {
                    invent_values(binding->variables[i], side, row, &random);
                }
            }
        }
    }
    return rows;
}

void shard_invent(const struct binding *binding, enum shard_kind kind, size_t count) {
    struct error error;
    char *rows = rows_invent(binding, count);
    size_t size = shard_row_bytes(binding, kind);
    char *packed = calloc(count, size);
    for (size_t i = 0; packed && i < count; i++) {
        memcpy(packed + i * size, rows + i * binding->row_bytes, binding->value_bytes);
    }
    struct shard *shard = shard_new(scratch_path("."), binding, kind, 1, &error);
    REQUIRE(packed && shard && shard_append(shard, packed, count, &error), error.text);
    shard_free(shard);
    free(packed);
    free(rows);
}
