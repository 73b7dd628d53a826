/* Writes and reads machine files. People type some of them, so the reader doubts every figure. */
#include "predict/machine.h"

#include "base/files.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const size_t reference_widths[REFERENCE_WIDTHS] = {16, 32, 48, 64, 96, 128, 192, 256, 512};

enum {
    MOST_FILE_BYTES = 1 << 20,
    FLOAT_BITS = 32,
    KIB = 1024
};

struct level *machine_add_level(struct machine *machine, double bytes) {
    struct level *level = &machine->levels[machine->level_count++];
    *level = (struct level){.name = "memory", .bytes = bytes};
    if (isfinite(bytes)) {
        snprintf(level->name, sizeof level->name, "L%c", (char)('0' + machine->level_count));
    }
    return level;
}

const struct level *machine_level_for(const struct machine *machine, double bytes) {
    const struct level *level = machine->levels;
    while (level->bytes < bytes) {
        level++;
    }
    return level;
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* No measurement here has more than four digits to it. */
static void add_rounded(struct json_writer *writer, cJSON *parent, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.3e", value);
    json_add_number(writer, parent, key, strtod(digits, NULL));
}

static void add_rate(struct json_writer *writer, cJSON *parent, const char *key, struct rate rate) {
    cJSON *object = json_add_object(writer, parent, key);
    add_rounded(writer, object, "one_core", rate.one_core / GIGA);
    add_rounded(writer, object, "all_cores", rate.all_cores / GIGA);
}

static void add_gpu(struct json_writer *writer, const struct gpu *gpu) {
    cJSON *object = json_add_object(writer, writer->root, "gpu");
    json_add_string(writer, object, "name", gpu->name);
    add_rounded(writer, object, "float_gflops", gpu->flops / GIGA);
    add_rounded(writer, object, "gb_per_second", gpu->bandwidth / GIGA);
    add_rounded(writer, object, "transfer_gb_per_second", gpu->transfer_rate / GIGA);
    add_rounded(writer, object, "launch_microseconds", 1e6 * gpu->launch_seconds);
    add_rounded(writer, object, "call_microseconds", 1e6 * gpu->call_seconds);
}

static void add_times(struct json_writer *writer, cJSON *parent, const char *key,
                      const double seconds[REFERENCE_DEPTHS][REFERENCE_WIDTHS]) {
    cJSON *rows = json_add_array(writer, parent, key);
    for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
        cJSON *row = json_add_array(writer, rows, NULL);
        for (size_t width = 0; width < REFERENCE_WIDTHS; width++) {
            add_rounded(writer, row, NULL, GIGA * seconds[depth][width]);
        }
    }
}

struct json_writer machine_to_json(const struct machine *machine) {
    struct json_writer writer = json_start_format(MACHINE_FORMAT, MACHINE_VERSION);
    cJSON *root = writer.root;
    json_add_string(&writer, root, "name", machine->name);
    json_add_integer(&writer, root, "cores", (int64_t)machine->cores);
    json_add_integer(&writer, root, "vector_bits", (int64_t)machine->lanes * FLOAT_BITS);
    add_rounded(&writer, root, "ghz", machine->hertz / GIGA);
    add_rate(&writer, root, "float_gflops", machine->float_flops);
    add_rate(&writer, root, "double_gflops", machine->double_flops);
    cJSON *caches = json_add_array(&writer, root, "caches");
    const struct level *level = machine->levels;
    for (; isfinite(level->bytes); level++) {
        cJSON *cache = json_add_object(&writer, caches, NULL);
        json_add_number(&writer, cache, "kib", level->bytes / KIB);
        add_rate(&writer, cache, "gb_per_second", level->bandwidth);
    }
    add_rate(&writer, root, "memory_gb_per_second", level->bandwidth);
    if (machine->gpu.flops > 0) {
        add_gpu(&writer, &machine->gpu);
    }
    if (machine_is_calibrated(machine)) {
        cJSON *engine = json_add_object(&writer, root, "engine");
        json_add_string(&writer, engine, "kernel", machine->engine.kernel);
        add_rounded(&writer, engine, "value_nanoseconds", GIGA * machine->engine.value_seconds);
        add_times(&writer, engine, "single_nanoseconds", machine->engine.single);
        add_times(&writer, engine, "batched_nanoseconds", machine->engine.batched);
    }
    return writer;
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* The limits are wide of any hardware, and catch a figure that is in another unit. */
struct unit {
    const char *name;
    double size;
    double least;
    double most;
};
static const struct unit gflops = {"GFLOP/s", GIGA, 1e-3, 1e8};
static const struct unit gb_per_second = {"GB/s", GIGA, 1e-3, 1e7};
static const struct unit ghz = {"GHz", GIGA, 0.01, 100};
static const struct unit kib = {"KiB", KIB, 1, 1 << 24};
static const struct unit microseconds = {"microseconds", 1e-6, 0.01, 1e6};
static const struct unit nanoseconds = {"nanoseconds", 1e-9, 0.01, 1e9};

static bool read_figure(struct json at, const struct unit *unit, double *value,
                        struct error *error) {
    double number = 0;
    if (!json_number(at, &number, error)) {
        return false;
    }
    *value = number * unit->size;
    return (number >= unit->least && number <= unit->most) ||
           FAIL_JSON(&at, error, "is %g; give it in %s, from %g to %g", number, unit->name,
                     unit->least, unit->most);
}

/* Leaves the value alone if the key is missing. */
static bool read_optional(struct json at, const struct unit *unit, double *value,
                          struct error *error) {
    return !at.value || read_figure(at, unit, value, error);
}

/* Either figure gives the other, as if the cores shared nothing. */
static bool read_rate(struct json at, const struct unit *unit, size_t cores, struct rate *rate,
                      struct error *error) {
    static const char *const keys[] = {"one_core", "all_cores", NULL};
    *rate = (struct rate){0};
    if (at.value && (!cJSON_IsObject(at.value) || !at.value->child)) {
        return FAIL_JSON(&at, error,
                         "must say what it is for, as in {\"one_core\": 50, \"all_cores\": 800}; "
                         "one of the two is enough");
    }
    if (!json_check_object(&at, keys, error) ||
        !read_optional(json_member(&at, "one_core"), unit, &rate->one_core, error) ||
        !read_optional(json_member(&at, "all_cores"), unit, &rate->all_cores, error)) {
        return false;
    }
    rate->one_core = rate->one_core > 0 ? rate->one_core : rate->all_cores / (double)cores;
    rate->all_cores = rate->all_cores > 0 ? rate->all_cores : rate->one_core * (double)cores;
    return (rate->one_core > 0 || FAIL_JSON(&at, error, "needs one_core or all_cores")) &&
           (rate->all_cores >= rate->one_core ||
            FAIL_JSON(&at, error, "is less for all cores than for one"));
}

static bool read_name(struct json at, char *name, size_t size, struct error *error) {
    const char *text = NULL;
    if (!json_string(at, &text, error)) {
        return false;
    }
    return (text[0] && text_is_printable(text) &&
            (size_t)snprintf(name, size, "%s", text) < size) ||
           FAIL_JSON(&at, error, "must be printable text of 1 to %zu bytes", size - 1);
}

static bool read_levels(const struct json *root, struct machine *machine, struct error *error) {
    static const char *const keys[] = {"kib", "gb_per_second", NULL};
    struct json caches = json_member(root, "caches");
    if (!json_check_array(&caches, error)) {
        return false;
    }
    double nearer = 0;
    for (struct json cache = json_first(&caches); cache.value; json_advance(&cache)) {
        double bytes = 0;
        if (machine->level_count == MACHINE_MOST_CACHES) {
            return FAIL_JSON(&caches, error, "has more than %d levels", MACHINE_MOST_CACHES);
        }
        if (!json_check_object(&cache, keys, error) ||
            !read_figure(json_member(&cache, "kib"), &kib, &bytes, error) ||
            !read_rate(json_member(&cache, "gb_per_second"), &gb_per_second, machine->cores,
                       &machine_add_level(machine, bytes)->bandwidth, error)) {
            return false;
        }
        if (bytes <= nearer) {
            return FAIL_JSON(&cache, error, "is no larger than the one before; list L1 first");
        }
        nearer = bytes;
    }
    return read_rate(json_member(root, "memory_gb_per_second"), &gb_per_second, machine->cores,
                     &machine_add_level(machine, HUGE_VAL)->bandwidth, error);
}

static bool read_gpu(struct json at, struct gpu *gpu, struct error *error) {
    static const char *const keys[] = {"name",
                                       "float_gflops",
                                       "gb_per_second",
                                       "transfer_gb_per_second",
                                       "launch_microseconds",
                                       "call_microseconds",
                                       NULL};
    const double usual_launch_seconds = 5e-6; /* no data sheet gives it */
    const double launches_in_a_call = 4;      /* one copy there, two back, and the wait */
    struct json name = json_member(&at, "name");
    *gpu = (struct gpu){.name = "GPU", .launch_seconds = usual_launch_seconds};
    bool read =
        json_check_object(&at, keys, error) &&
        (!name.value || read_name(name, gpu->name, sizeof gpu->name, error)) &&
        read_figure(json_member(&at, "float_gflops"), &gflops, &gpu->flops, error) &&
        read_figure(json_member(&at, "gb_per_second"), &gb_per_second, &gpu->bandwidth, error) &&
        read_figure(json_member(&at, "transfer_gb_per_second"), &gb_per_second, &gpu->transfer_rate,
                    error) &&
        read_optional(json_member(&at, "launch_microseconds"), &microseconds, &gpu->launch_seconds,
                      error);
    gpu->call_seconds = launches_in_a_call * gpu->launch_seconds;
    return read && read_optional(json_member(&at, "call_microseconds"), &microseconds,
                                 &gpu->call_seconds, error);
}

static bool check_length(const struct json *array, int length, struct error *error) {
    return json_check_array(array, error) &&
           (cJSON_GetArraySize(array->value) == length ||
            FAIL_JSON(array, error, "must have %d elements; run `phasm roofline` again", length));
}

static bool read_times(struct json rows, double seconds[REFERENCE_DEPTHS][REFERENCE_WIDTHS],
                       struct error *error) {
    bool read = check_length(&rows, REFERENCE_DEPTHS, error);
    for (struct json row = json_first(&rows); read && row.value; json_advance(&row)) {
        read = check_length(&row, REFERENCE_WIDTHS, error);
        for (struct json time = json_first(&row); read && time.value; json_advance(&time)) {
            read = read_figure(time, &nanoseconds, &seconds[row.index][time.index], error);
        }
    }
    return read;
}

static bool read_engine(struct json at, struct engine_costs *engine, struct error *error) {
    static const char *const keys[] = {"kernel", "value_nanoseconds", "single_nanoseconds",
                                       "batched_nanoseconds", NULL};
    return json_check_object(&at, keys, error) &&
           read_name(json_member(&at, "kernel"), engine->kernel, sizeof engine->kernel, error) &&
           read_figure(json_member(&at, "value_nanoseconds"), &nanoseconds, &engine->value_seconds,
                       error) &&
           read_times(json_member(&at, "single_nanoseconds"), engine->single, error) &&
           read_times(json_member(&at, "batched_nanoseconds"), engine->batched, error);
}

static bool read_processor(const struct json *root, struct machine *machine, struct error *error) {
    struct json cores = json_member(root, "cores");
    struct json vector = json_member(root, "vector_bits");
    size_t bits = 0;
    if (!json_size(cores, &machine->cores, error) || !json_size(vector, &bits, error)) {
        return false;
    }
    machine->lanes = bits / FLOAT_BITS;
    return ((machine->cores > 0 && machine->cores <= MACHINE_MOST_CORES) ||
            FAIL_JSON(&cores, error, "must be from 1 to %d", MACHINE_MOST_CORES)) &&
           (bits == 128 || bits == 256 || bits == 512 ||
            FAIL_JSON(&vector, error,
                      "must be 512 for AVX-512, 256 for AVX2, or 128 for any other processor")) &&
           read_figure(json_member(root, "ghz"), &ghz, &machine->hertz, error) &&
           read_rate(json_member(root, "float_gflops"), &gflops, machine->cores,
                     &machine->float_flops, error);
}

static bool read_document(const struct json *root, struct machine *machine, struct error *error) {
    static const char *const keys[] = {"format",
                                       "version",
                                       "name",
                                       "cores",
                                       "vector_bits",
                                       "ghz",
                                       "float_gflops",
                                       "double_gflops",
                                       "caches",
                                       "memory_gb_per_second",
                                       "gpu",
                                       "engine",
                                       NULL};
    struct json name = json_member(root, "name");
    struct json doubles = json_member(root, "double_gflops");
    struct json gpu = json_member(root, "gpu");
    struct json engine = json_member(root, "engine");
    if (!json_check_format(root, MACHINE_FORMAT, MACHINE_VERSION, error) ||
        !json_check_object(root, keys, error) || !read_processor(root, machine, error)) {
        return false;
    }
    machine->double_flops =
        (struct rate){machine->float_flops.one_core / 2, machine->float_flops.all_cores / 2};
    return (!name.value || read_name(name, machine->name, sizeof machine->name, error)) &&
           (!doubles.value ||
            read_rate(doubles, &gflops, machine->cores, &machine->double_flops, error)) &&
           read_levels(root, machine, error) &&
           (!gpu.value || read_gpu(gpu, &machine->gpu, error)) &&
           (!engine.value || read_engine(engine, &machine->engine, error));
}

bool machine_read(const char *path, struct machine *machine, struct error *error) {
    *machine = (struct machine){.name = "a machine without a name"};
    if (access(path, F_OK) != 0) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "there is no machine file %s; run `phasm roofline` to measure this machine, or "
                    "name a file with --machine",
                    path);
    }
    size_t size = 0;
    char *text = file_read(path, MOST_FILE_BYTES, &size, error);
    if (!text) {
        return false;
    }
    cJSON *document = json_parse(text, size, error);
    bool read = document && read_document(&(struct json){.value = document}, machine, error);
    cJSON_Delete(document);
    free(text);
    return read || FAIL_WITHIN(error, "machine file %s: ", path);
}
