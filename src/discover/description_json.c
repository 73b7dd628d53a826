/* The keys of a description. Paths, shapes and the verdict are written for people and scripts;
 * reading works them out again from the rest. */
#include "discover/description_json.h"

#include "base/files.h"
#include "discover/record_json.h"
#include "discover/signature_json.h"
#include "discover/verdict.h"
#include "optics/types.h"

#include <stdlib.h>
#include <string.h>

static const char *const evidence_names[] = {"source", "trace", "prototype"};
static const char *const step_names[STEP_KIND_COUNT] = {"field", "deref", "elements", "list"};
static const char *const root_names[ROOT_KIND_COUNT] = {"parameter",   "result",          "global",
                                                        "file_static", "function_static", "common"};

#define APART(name) .key = (name), .kind = SLOT_APART
#define EVIDENCE(type) SLOT(type, evidence, "evidence", SLOT_BITS), SLOT_WORDS(evidence_names)
#define LOCATION(type, member) SLOT(type, member, #member, SLOT_RECORD), .slots = location_slots

static const struct slot location_slots[] = {
    {SLOT(struct location, file, "file", SLOT_TEXT)},
    {SLOT(struct location, line, "line", SLOT_UNSIGNED)},
    {0},
};

static const struct slot root_slots[] = {
    {SLOT(struct root, kind, "kind", SLOT_CHOICE), SLOT_WORDS(root_names), .is_required = true},
    {SLOT(struct root, name, "name", SLOT_TEXT), .is_required = true},
    {SLOT(struct root, spelling, "c_type", SLOT_TEXT)},
    {SLOT(struct root, is_thread_local, "thread_local", SLOT_FLAG)},
    {SLOT(struct root, symbol, "symbol", SLOT_TEXT)},
    {SLOT(struct root, symbol_offset, "symbol_offset", SLOT_SIZE)},
    {LOCATION(struct root, declared)},
    {0},
};

static const struct slot step_slots[] = {
    {SLOT(struct step, kind, "step", SLOT_CHOICE), SLOT_WORDS(step_names), .is_required = true},
    {SLOT(struct step, spelling, "c_type", SLOT_TEXT)},
    {SLOT(struct step, name, "name", SLOT_TEXT)},
    {SLOT(struct step, offset, "offset", SLOT_SIZE)},
    {SLOT(struct step, bit_offset, "bit_offset", SLOT_UNSIGNED)},
    {SLOT(struct step, bit_width, "bit_width", SLOT_UNSIGNED)},
    {SLOT(struct step, is_optional, "optional", SLOT_FLAG)},
    {SLOT(struct step, in_union, "in_union", SLOT_FLAG)},
    {SLOT(struct step, tag, "tag", SLOT_TEXT)},
    {SLOT(struct step, tag_value, "tag_value", SLOT_INTEGER)},
    {SLOT(struct step, extent.first, "first", SLOT_INTEGER)},
    {SLOT(struct step, extent.count, "count", SLOT_SIZE)},
    {SLOT(struct step, extent.declared, "declared", SLOT_SIZE)},
    {SLOT(struct step, extent.length, "length", SLOT_TEXT)},
    {SLOT(struct step, extent.stride, "stride", SLOT_SIZE)},
    {SLOT(struct step, extent.element_size, "element_size", SLOT_SIZE)},
    {SLOT(struct step, extent.stride_factor, "stride_factor", SLOT_TEXT)},
    {SLOT(struct step, extent.is_observed, "observed", SLOT_FLAG)},
    {0},
};

static const struct slot range_slots[] = {
    {SLOT(struct value_range, low, "low", SLOT_NUMBER), .is_required = true},
    {SLOT(struct value_range, high, "high", SLOT_NUMBER), .is_required = true},
    {0},
};

static const struct slot place_slots[] = {
    {APART("path")},
    {APART("shape")},
    {SLOT(struct place, type, "type", SLOT_CHOICE), SLOT_WORDS(type_names)},
    {SLOT(struct place, is_enum, "enum", SLOT_FLAG)},
    {SLOT(struct place, role, "role", SLOT_CHOICE), SLOT_WORDS(role_names), .is_required = true},
    {EVIDENCE(struct place)},
    {LOCATION(struct place, used)},
    {SLOT(struct place, root, "root", SLOT_RECORD), .slots = root_slots, .is_required = true},
    {SLOT(struct place, steps, "steps", SLOT_LIST), .slots = step_slots,
     SLOT_ITEMS(struct place, step_count, struct step), .is_required = true},
    {APART("read")},
    {APART("written")},
    {0},
};

static const struct slot link_slots[] = {
    {SLOT(struct chain_link, function, "function", SLOT_TEXT), .is_required = true},
    {SLOT(struct chain_link, at.file, "file", SLOT_TEXT)},
    {SLOT(struct chain_link, at.line, "line", SLOT_UNSIGNED)},
    {0},
};

static const struct slot remark_slots[] = {
    {SLOT(struct remark, kind, "kind", SLOT_CHOICE), SLOT_WORDS(remark_names), .is_required = true},
    {SLOT(struct remark, text, "text", SLOT_TEXT), .is_required = true},
    {SLOT(struct remark, path, "path", SLOT_TEXT)},
    {SLOT(struct remark, at.file, "file", SLOT_TEXT)},
    {SLOT(struct remark, at.line, "line", SLOT_UNSIGNED)},
    {SLOT(struct remark, last_line, "last_line", SLOT_UNSIGNED)},
    {SLOT(struct remark, chain, "chain", SLOT_LIST), .slots = link_slots,
     SLOT_ITEMS(struct remark, chain_length, struct chain_link), .is_required = true},
    {EVIDENCE(struct remark)},
    {0},
};

static const struct slot work_slots[] = {
    {SLOT(struct work, calls, "calls", SLOT_SIZE), .is_required = true},
    {SLOT(struct work, float_flops, "float_flops", SLOT_NUMBER), .is_required = true},
    {SLOT(struct work, double_flops, "double_flops", SLOT_NUMBER), .is_required = true},
    {SLOT(struct work, instructions, "instructions", SLOT_NUMBER), .is_required = true},
    {SLOT(struct work, bytes_read, "bytes_read", SLOT_NUMBER), .is_required = true},
    {SLOT(struct work, bytes_written, "bytes_written", SLOT_NUMBER), .is_required = true},
    {SLOT(struct work, distinct_bytes, "distinct_bytes", SLOT_NUMBER), .is_required = true},
    {0},
};

static const struct slot description_slots[] = {
    {APART("format")},
    {APART("version")},
    {APART("verdict")},
    {APART(SIGNATURE_KEY)},
    {EVIDENCE(struct description), .is_required = true},
    {LOCATION(struct description, defined)},
    {SLOT(struct description, is_static, "static", SLOT_FLAG)},
    {SLOT(struct description, headers, "headers", SLOT_LIST),
     SLOT_ITEMS(struct description, header_count, const char *)},
    {SLOT(struct description, work, "work", SLOT_RECORD), .slots = work_slots},
    {APART("inputs")},
    {APART("outputs")},
    {APART("constants")},
    {APART("scratch")},
    {APART("caches")},
    {APART("impurities")},
    {APART("not_understood")},
    {0},
};

/* A place that is both stands in the first two. */
static const char *const place_lists[ROLE_COUNT] = {[ROLE_INPUT] = "inputs",
                                                    [ROLE_OUTPUT] = "outputs",
                                                    [ROLE_CONSTANT] = "constants",
                                                    [ROLE_SCRATCH] = "scratch",
                                                    [ROLE_CACHE] = "caches"};

static bool belongs(enum role role, size_t list) {
    return role == list || (role == ROLE_BOTH && list <= ROLE_OUTPUT);
}

static void write_range(struct json_writer *writer, cJSON *entry, const char *key,
                        const struct value_range *range) {
    if (range->known) {
        record_to_json(writer, json_add_object(writer, entry, key), range_slots, range);
    }
}

static void write_place(struct json_writer *writer, cJSON *list, const struct place *place) {
    struct arena arena = {0};
    cJSON *entry = json_add_object(writer, list, NULL);
    json_add_string(writer, entry, "path", place_path(&arena, place));
    cJSON *shape = json_add_array(writer, entry, "shape");
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if (!step_is_axis(step)) {
            continue;
        }
        if (step->kind == STEP_LIST || step->extent.length || step->extent.count == 0) {
            json_add_string(writer, shape, NULL, step->extent.length ? step->extent.length : "?");
        } else {
            json_add_integer(writer, shape, NULL, (int64_t)step->extent.count);
        }
    }
    record_to_json(writer, entry, place_slots, place);
    write_range(writer, entry, "read", &place->read);
    write_range(writer, entry, "written", &place->written);
    arena_free(&arena);
}

struct json_writer description_to_json(const struct description *description) {
    struct json_writer writer = json_start_format(DESCRIPTION_FORMAT, DESCRIPTION_VERSION);
    json_add_string(&writer, writer.root, "verdict",
                    verdict_names[description_verdict(description)]);
    signature_to_json(&writer, &description->signature);
    record_to_json(&writer, writer.root, description_slots, description);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        cJSON *list =
            place_lists[role] ? json_add_array(&writer, writer.root, place_lists[role]) : NULL;
        for (size_t i = 0; list && i < description->place_count; i++) {
            if (belongs(description->places[i].role, role)) {
                write_place(&writer, list, &description->places[i]);
            }
        }
    }
    cJSON *impurities = json_add_array(&writer, writer.root, "impurities");
    cJSON *unknowns = json_add_array(&writer, writer.root, "not_understood");
    for (size_t i = 0; i < description->remark_count; i++) {
        const struct remark *remark = &description->remarks[i];
        cJSON *list = remark_is_impurity(remark->kind) ? impurities : unknowns;
        record_to_json(&writer, json_add_object(&writer, list, NULL), remark_slots, remark);
    }
    return writer;
}

static bool read_range(struct arena *arena, struct json at, struct value_range *range,
                       struct error *error) {
    range->known = at.value != NULL;
    return !range->known || record_from_json(arena, &at, range_slots, range, error);
}

static bool read_place(struct description *description, const struct json *entry,
                       struct place *place, struct error *error) {
    struct arena *arena = &description->arena;
    if (!record_from_json(arena, entry, place_slots, place, error)) {
        return false;
    }
    if (place->step_count > DESCRIPTION_MAX_STEPS) {
        return FAIL_JSON(entry, error, "has over %d steps", DESCRIPTION_MAX_STEPS);
    }
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if ((step->kind == STEP_FIELD || step->kind == STEP_LIST) && !step->name) {
            return FAIL_JSON(entry, error, "a field or a list among its steps has no name");
        }
    }
    if (place->root.kind == ROOT_PARAMETER &&
        !signature_parameter(&description->signature, place->root.name)) {
        return FAIL_JSON(entry, error, "the function has no parameter %.100s", place->root.name);
    }
    return read_range(arena, json_member(entry, "read"), &place->read, error) &&
           read_range(arena, json_member(entry, "written"), &place->written, error);
}

static bool read_places(const struct json *root, size_t role, struct description *description,
                        struct error *error) {
    struct json list = json_member(root, place_lists[role]);
    if ((list.value || role <= ROLE_OUTPUT) && !json_check_array(&list, error)) {
        return false;
    }
    for (struct json entry = json_first(&list); entry.value; json_advance(&entry)) {
        struct place place = {0};
        if (!read_place(description, &entry, &place, error)) {
            return false;
        }
        if (!belongs(place.role, role)) {
            return FAIL_JSON(&entry, error, "its role is %s; move it to that list",
                             role_names[place.role]);
        }
        if (place.role != ROLE_BOTH || role == ROLE_INPUT) {
            ARENA_APPEND(&description->arena, description->places, description->place_count, place);
        }
    }
    return true;
}

static bool read_remarks(struct json list, struct description *description, struct error *error) {
    if (!json_check_array(&list, error)) {
        return false;
    }
    for (struct json entry = json_first(&list); entry.value; json_advance(&entry)) {
        struct remark remark = {0};
        if (!record_from_json(&description->arena, &entry, remark_slots, &remark, error)) {
            return false;
        }
        ARENA_APPEND(&description->arena, description->remarks, description->remark_count, remark);
    }
    return true;
}

static bool check_whole(const struct json *root, const struct description *description,
                        struct error *error) {
    struct json evidence = json_member(root, "evidence");
    struct json outputs = json_member(root, "outputs");
    int count = 0;
    for (size_t i = 0; i < description->place_count; i++) {
        count += role_is_output(description->places[i].role);
    }
    return (description->evidence || FAIL_JSON(&evidence, error, "must not be empty")) &&
           (count == cJSON_GetArraySize(outputs.value) ||
            FAIL_JSON(&outputs, error, "a place whose role is both must be here and in inputs"));
}

bool description_from_json(const struct json *root, struct description *description,
                           struct error *error) {
    struct json function = json_member(root, SIGNATURE_KEY);
    bool done =
        json_check_format(root, DESCRIPTION_FORMAT, DESCRIPTION_VERSION, error) &&
        record_from_json(&description->arena, root, description_slots, description, error) &&
        signature_from_json(&description->arena, &function, &description->signature, error);
    for (size_t role = 0; done && role < ROLE_COUNT; role++) {
        done = !place_lists[role] || read_places(root, role, description, error);
    }
    description_sort(description);
    return done && check_whole(root, description, error) &&
           read_remarks(json_member(root, "impurities"), description, error) &&
           read_remarks(json_member(root, "not_understood"), description, error);
}

bool description_read(const char *path, struct description *description, struct error *error) {
    size_t length = 0;
    char *text = file_read(path, DESCRIPTION_MAX_JSON_BYTES, &length, error);
    if (!text) {
        return false;
    }
    cJSON *document = json_parse(text, length, error);
    bool done =
        document && description_from_json(&(struct json){.value = document}, description, error);
    cJSON_Delete(document);
    free(text);
    return done || FAIL_WITHIN(error, "%s: ", path);
}
