/* The machine file. Every rate that is read or derived must be fit to divide by. */
#include "fuzz/harness.h"
#include "predict/machine.h"

#include <math.h>

static void check_rate(struct rate rate) {
    REQUIRE(isnormal(rate.one_core) && isnormal(rate.all_cores), NULL);
    REQUIRE(rate.one_core > 0 && rate.all_cores > 0, NULL);
}

bool target_read(char *bytes, size_t size, struct error *error) {
    struct machine machine;
    const char *path = scratch_write(scratch_path(MACHINE_FILE), bytes, size);
    if (!machine_read(path, &machine, error)) {
        return false;
    }
    check_rate(machine.float_flops);
    check_rate(machine.double_flops);
    for (size_t i = 0; i < machine.level_count; i++) {
        check_rate(machine_level_for(&machine, machine.levels[i].bytes)->bandwidth);
    }
    struct json_writer writer = machine_to_json(&machine);
    free(json_finish(&writer, false));
    return true;
}

void target_sow(void) {
    static const char typed[] =
        "{\"format\": \"phasm-machine\", \"version\": 1, \"name\": \"node\", \"cores\": 64, "
        "\"ghz\": 3.0, \"vector_bits\": 512, \"float_gflops\": {\"one_core\": 192}, "
        "\"caches\": [{\"kib\": 48, \"gb_per_second\": {\"one_core\": 384}}], "
        "\"memory_gb_per_second\": {\"one_core\": 20, \"all_cores\": 500}, \"gpu\": "
        "{\"float_gflops\": 50000, \"gb_per_second\": 2000, \"transfer_gb_per_second\": 50}}";
    struct error error;
    struct machine machine;
    const char *path = scratch_write(scratch_path(MACHINE_FILE), typed, strlen(typed));
    REQUIRE(machine_read(path, &machine, &error), error.text);
    machine.engine = (struct engine_costs){.kernel = "avx2", .value_seconds = 1e-9};
    for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
        for (size_t width = 0; width < REFERENCE_WIDTHS; width++) {
            machine.engine.single[depth][width] = machine.engine.batched[depth][width] = 1e-7;
        }
    }
    struct json_writer writer = machine_to_json(&machine);
    char *measured = json_finish(&writer, false);
    sow_text(typed);
    sow_text(measured);
    free(measured);
}
