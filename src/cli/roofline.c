/* phasm roofline: measures this machine, and saves its machine file. */
#include "predict/roofline.h"

#include "base/files.h"
#include "base/log.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DIRECTORY,
    OUTPUT,
    SECONDS,
    CORES,
    DEVICE,
    SHOW,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [OUTPUT] = {"output", "FILE", NULL, "in place of " MACHINE_FILE " in that folder"},
    [SECONDS] = {"seconds", "S", NULL, "to measure the processor for; 4 by default"},
    [CORES] = {"cores", "N", NULL, "use at most so many, as on a shared machine"},
    [DEVICE] = {"device", DEVICES, "PHASM_DEVICE", "the GPU to measure, or cpu for none"},
    [SHOW] = {"show", "FILE", NULL, "check and print a machine file, and measure nothing"},
    [JSON] = OPTION_JSON,
};

static bool read_options(const struct invocation *invocation, struct roofline_options *chosen,
                         struct error *error) {
    const char *const *values = invocation->values;
    if (values[SHOW] && (values[OUTPUT] || values[SECONDS] || values[CORES] || values[DEVICE])) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "--show measures nothing, and takes only --json");
    }
    int cores = MACHINE_MOST_CORES;
    *chosen = (struct roofline_options){.seconds = 4, .kernel = invocation->settings.kernel};
    bool read = option_number(invocation, SECONDS, 0.1, 600, &chosen->seconds, error) &&
                option_integer(invocation, CORES, 1, MACHINE_MOST_CORES, &cores, error) &&
                option_output(invocation, OUTPUT, error);
    chosen->most_cores = (size_t)cores;
    return read;
}

/* A GPU that was asked for must work. One that is merely there need not. */
static bool measure_gpu(const struct invocation *invocation, struct gpu *gpu, struct error *error) {
    struct backend_place place = backend_place_of(&invocation->settings);
    if (backend_place_is_gpu(place)) {
        return roofline_measure_gpu(&place, GPU_FULL_WIDTH, gpu, error) ||
               FAIL_WITHIN(error, "cannot measure %s: ", place.device);
    }
    place.device = "cuda";
    if (!invocation->values[DEVICE] && access("/dev/nvidiactl", F_OK) == 0 &&
        !roofline_measure_gpu(&place, GPU_FULL_WIDTH, gpu, error)) {
        log_message(PHASM_LOG_INFO, "the GPU is left out: %s", error->text);
    }
    return true;
}

static bool measure(const struct invocation *invocation, const struct roofline_options *chosen,
                    struct machine *machine, struct error *error) {
    const char *output = invocation->values[OUTPUT];
    backend_prepare_process();
    struct gpu gpu = {0};
    if (!measure_gpu(invocation, &gpu, error) ||
        (!output && !folder_make(invocation->directory, error)) ||
        !roofline_measure(chosen, machine, error)) {
        return false;
    }
    machine->gpu = gpu;
    char *path =
        output ? text_format("%s", output) : text_format("%s/" MACHINE_FILE, invocation->directory);
    struct json_writer writer = machine_to_json(machine);
    bool saved = json_save(&writer, path, error);
    if (saved) {
        log_message(PHASM_LOG_INFO, "saved %s", path);
    }
    free(path);
    return saved;
}

static void add_rate(struct text *table, struct rate rate, const char *unit) {
    text_append(table, "%.1f %s\t%.1f %s\t", rate.one_core / GIGA, unit, rate.all_cores / GIGA,
                unit);
}

static void add_gpu(struct text *table, const struct gpu *gpu) {
    text_append(table,
                "\n%s\npeak, float\t%.1f GFLOP/s\nmemory\t%.1f GB/s\ntransfer\t%.1f GB/s\n"
                "launch\t%.1f µs\ncall\t%.1f µs\n",
                gpu->name, gpu->flops / GIGA, gpu->bandwidth / GIGA, gpu->transfer_rate / GIGA,
                1e6 * gpu->launch_seconds, 1e6 * gpu->call_seconds);
}

static bool print(const struct machine *machine, struct error *error) {
    struct text table = {0};
    text_append(&table, "%s, %.2f GHz, vectors of %zu floats\n\tone core\tall %zu\t%s\n",
                machine->name, machine->hertz / GIGA, machine->lanes, machine->cores,
                "ridge, FLOP/byte");
    text_append(&table, "peak, float\t");
    add_rate(&table, machine->float_flops, "GFLOP/s");
    text_append(&table, "\npeak, double\t");
    add_rate(&table, machine->double_flops, "GFLOP/s");
    for (size_t i = 0; i < machine->level_count; i++) {
        const struct level *level = &machine->levels[i];
        text_append(&table, "\n%s", level->name);
        if (isfinite(level->bytes)) {
            text_append(&table, ", %.0f KiB", level->bytes / 1024);
        }
        text_append(&table, "\t");
        add_rate(&table, level->bandwidth, "GB/s");
        text_append(&table, "%.2f", machine->float_flops.one_core / level->bandwidth.one_core);
    }
    text_append(&table, "\n");
    if (machine->gpu.flops > 0) {
        add_gpu(&table, &machine->gpu);
    }
    return output_table(&table, error);
}

static enum status run(const struct invocation *invocation) {
    struct roofline_options chosen;
    struct machine machine;
    struct error error;
    if (!read_options(invocation, &chosen, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *shown = invocation->values[SHOW];
    bool done = shown ? machine_read(shown, &machine, &error)
                      : measure(invocation, &chosen, &machine, &error);
    if (done && invocation->values[JSON]) {
        struct json_writer writer = machine_to_json(&machine);
        done = output_json(&writer, &error);
    } else if (done) {
        done = print(&machine, &error);
    }
    if (!done) {
        messages_fail(NULL, &error);
    }
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command roofline_command = {
    .name = "roofline",
    .arguments = "",
    .summary = "measure what this machine can do",
    .description =
        "Measures peak FLOP/s and the bandwidth of each cache and of memory, on one core\n"
        "and on all, and any GPU. Saves them in a machine file for `phasm predict`.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
