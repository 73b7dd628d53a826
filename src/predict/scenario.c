/* Whatever is assumed, and not known, leaves a caution. */
#include "predict/scenario.h"

#include "backend/backend.h"
#include "discover/description_json.h"
#include "learn/search.h"
#include "optics/plan.h"
#include "predict/topology.h"
#include "store/current.h"
#include "store/folder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define USUAL_FALLBACK_SHARE 0.01
#define BUSY_SHARE 0.1      /* of a run, spent queueing for a processor */
#define LONGEST_PLAIN_RUN 3 /* times the timed one */
#define DOUBTFUL_SHARE 0.1  /* of a call */

/* Upper bounds on what timing adds to a call. It no longer overlaps its neighbours; the agent's
 * stub keeps every register; Fortran's module checks each argument before the original and after.
 */
#define OVERLAP_SECONDS 50e-9
#define LAYER_SECONDS 150e-9
#define ARGUMENT_SECONDS 60e-9

struct gathering {
    const char *folder;
    const struct settings *settings;
    const struct scenario_options *options;
    struct scenario *scenario;
    struct binding *binding;
    struct summary summary;
    struct sample sample;
    struct error *error;
};

struct scenario_options scenario_defaults(void) {
    return (struct scenario_options){.layers = SCENARIO_UNSET,
                                     .width = SCENARIO_UNSET,
                                     .activation = SCENARIO_UNSET,
                                     .batch = 1,
                                     .fallback_share = SCENARIO_UNSET,
                                     .run_share = SCENARIO_UNSET,
                                     .plain_seconds = SCENARIO_UNSET,
                                     .events = SCENARIO_UNSET,
                                     .training_seconds = SCENARIO_UNSET};
}

static double unless_given(double given, double found) {
    return given >= 0 ? given : found;
}

static void caution_if(struct scenario *scenario, enum caution caution, bool applies) {
    scenario->cautions |= (unsigned)applies << caution;
}

static bool find_machine(const char *directory, const struct gathering *gathering) {
    struct scenario *scenario = gathering->scenario;
    const char *named = gathering->options->machine;
    char *path = named ? text_format("%s", named) : text_format("%s/" MACHINE_FILE, directory);
    bool found = path ? machine_read(path, &scenario->machine, gathering->error)
                      : FAIL_MEMORY(gathering->error);
    if (found && scenario->on_gpu && scenario->machine.gpu.flops == 0) {
        found = FAIL(gathering->error, PHASM_ERROR_ARGUMENT,
                     "%s describes no GPU; add \"gpu\" to it from a data sheet, or run `phasm "
                     "roofline --device cuda` where there is one",
                     path);
    }
    free(path);
    char here[sizeof scenario->machine.name];
    topology_name(here, sizeof here);
    bool is_calibrated = machine_is_calibrated(&scenario->machine);
    caution_if(scenario, CAUTION_GPU, scenario->on_gpu);
    caution_if(scenario, CAUTION_DATA_SHEET, !is_calibrated && !scenario->on_gpu);
    caution_if(scenario, CAUTION_OTHER_MACHINE, strcmp(here, scenario->machine.name) != 0);
    return found;
}

static bool is_timed(const struct summary_runs *runs) {
    return runs->count > 0 && runs->calls > 0 && runs->original_seconds > 0;
}

/* Time spent queueing for a processor is taken out, evenly from all that computes. */
static struct program mean_run(const struct summary_runs *runs) {
    double idle = fmax(0, runs->waiting_seconds - runs->delayed_seconds);
    double busy = runs->seconds - idle;
    double kept = busy > runs->delayed_seconds ? 1 - runs->delayed_seconds / busy : 1;
    double original = runs->original_seconds * kept;
    double threads = fmax(1, runs->thread_seconds / runs->original_seconds); /* runs may differ */
    return (struct program){.call_seconds = original * threads / (double)runs->calls,
                            .calls = (double)runs->calls / (double)runs->count,
                            .threads = threads,
                            .seconds = fmax(original, runs->seconds - runs->delayed_seconds) /
                                       (double)runs->count};
}

/* What the timed run took beyond a plain one was the layer's, if there is one, and as much of it as
 * lay outside the original stays once a model answers. Otherwise timing has slowed all alike. */
static bool take_plain_run(struct program *program, double plain, const struct summary_runs *runs,
                           struct error *error) {
    if (!is_timed(runs)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "no whole run was timed, so there is none to set --plain-seconds beside; run "
                    "the program with PHASM_CALL_MODE=summary");
    }
    double calls = program->calls / program->threads;
    double excess = (program->seconds - plain) / calls;
    if (runs->is_indirect && excess > 0) {
        double rest = fmax(0, program->seconds / calls - program->call_seconds);
        program->layer_seconds = fmin(excess, rest);
        program->call_seconds -= excess - program->layer_seconds;
    } else {
        program->call_seconds *= plain / program->seconds;
    }
    program->doubt_seconds = 0;
    double timed = program->seconds;
    program->seconds = plain;
    return plain <= LONGEST_PLAIN_RUN * timed ||
           FAIL(error, PHASM_ERROR_ARGUMENT,
                "the timed runs took %.3g s, so a run of %g s cannot have had the same input; time "
                "that one, in seconds",
                timed, plain);
}

static bool find_program(struct gathering *gathering) {
    const struct summary *summary = &gathering->summary;
    const struct summary_runs *runs = &summary->runs;
    struct scenario *scenario = gathering->scenario;
    struct program *program = &scenario->program;
    double share = gathering->options->run_share;
    bool has_runs = is_timed(runs);
    *program = has_runs ? mean_run(runs)
                        : (struct program){.call_seconds = summary_seconds_per_call(summary),
                                           .calls = (double)summary->calls,
                                           .threads = 1};
    if (!(program->call_seconds > 0 && program->calls > 0)) {
        return FAIL(gathering->error, PHASM_ERROR_ARGUMENT,
                    "the original has not been timed; run the program with "
                    "PHASM_CALL_MODE=summary, so that it makes two calls or more");
    }
    program->events = unless_given(gathering->options->events, program->calls);
    caution_if(scenario, CAUTION_SHARE, !has_runs && share < 0);
    caution_if(scenario, CAUTION_BUSY, runs->delayed_seconds > BUSY_SHARE * runs->seconds);
    double layer = LAYER_SECONDS + ARGUMENT_SECONDS * (double)gathering->binding->local_count;
    program->doubt_seconds = OVERLAP_SECONDS + (runs->is_indirect ? layer : 0);
    double plain = gathering->options->plain_seconds;
    caution_if(scenario, CAUTION_QUICK,
               plain < 0 && program->doubt_seconds > DOUBTFUL_SHARE * program->call_seconds);
    if (plain > 0 && !take_plain_run(program, plain, runs, gathering->error)) {
        return false;
    }
    if (share > 0 || !has_runs) {
        program->seconds =
            program->call_seconds * program->calls / program->threads / unless_given(share, 1);
    }
    return true;
}

static bool find_work(const struct gathering *gathering) {
    const char *named = gathering->options->trace;
    if (!named && !name_exists(gathering->folder, FOLDER_TRACE)) {
        return true;
    }
    struct error *error = gathering->error;
    char *path =
        named ? text_format("%s", named) : text_format("%s/" FOLDER_TRACE, gathering->folder);
    struct description description = {0};
    bool found = path ? description_read(path, &description, error) : FAIL_MEMORY(error);
    const struct work *work = &description.work;
    const double counts[] = {work->float_flops, work->double_flops, work->bytes_read,
                             work->bytes_written, work->distinct_bytes};
    bool counted = work->calls > 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        counted &= counts[i] >= 0 && counts[i] < 0x1p64;
    }
    found = found && (counted || FAIL(error, PHASM_ERROR_FORMAT,
                                      "%s has no counts of \"work\"; save what `phasm trace "
                                      "--json` prints",
                                      path));
    gathering->scenario->work = *work;
    description_free(&description);
    free(path);
    return found;
}

/* As training would choose it, but for its search. */
static void assume_model(const struct gathering *gathering) {
    const struct scenario_options *options = gathering->options;
    const struct binding *binding = gathering->binding;
    const struct codec *codec = gathering->sample.codec;
    struct scenario *scenario = gathering->scenario;
    struct network_size size = binding->width > 0
                                   ? (struct network_size){binding->layers, binding->width}
                                   : search_first_size(codec);
    scenario->shape = shape_uniform(
        codec_features(codec, SIDE_IN), (size_t)unless_given(options->layers, size.layers),
        (size_t)unless_given(options->width, size.width), codec_features(codec, SIDE_OUT),
        (phasm_activation)(int)unless_given(options->activation, binding->activation));
    scenario->fallback_share = unless_given(options->fallback_share, USUAL_FALLBACK_SHARE);
    scenario->training_seconds =
        unless_given(options->training_seconds, gathering->settings->train_seconds);
    caution_if(scenario, CAUTION_SIZE,
               binding->width == 0 && options->layers < 0 && options->width < 0);
    caution_if(scenario, CAUTION_FALLBACKS, options->fallback_share < 0);
}

static void take_model(const struct gathering *gathering, const struct model *model) {
    const struct scenario_options *options = gathering->options;
    struct scenario *scenario = gathering->scenario;
    cJSON *report = model_parse_report(model);
    double answered = model_held_out(report).answered;
    double trained = number_in(cJSON_GetObjectItem(report, "training"), "seconds");
    cJSON_Delete(report);
    bool is_known = answered >= 0 && answered <= 1;
    scenario->shape = shape_of(model->network, model->guard.layer != NULL);
    scenario->version = model->version;
    scenario->answers_nothing = !model->guard.kept && options->fallback_share < 0;
    scenario->fallback_share =
        unless_given(options->fallback_share, !model->guard.kept ? 1
                                              : is_known         ? 1 - answered
                                                                 : USUAL_FALLBACK_SHARE);
    scenario->training_seconds = unless_given(options->training_seconds, unless_given(trained, 0));
    caution_if(scenario, CAUTION_FALLBACKS,
               model->guard.kept && !is_known && options->fallback_share < 0);
}

static bool find_model(const struct gathering *gathering) {
    const struct scenario_options *options = gathering->options;
    struct model_versions versions;
    if (!model_list(gathering->folder, &versions, gathering->error)) {
        return false;
    }
    free(versions.numbers);
    bool is_sized = options->layers >= 0 || options->width >= 0 || options->activation >= 0;
    if (is_sized || (versions.count == 0 && options->version == 0)) {
        assume_model(gathering);
        return true;
    }
    struct current current;
    struct model *model = current_load(gathering->folder, options->version, gathering->binding,
                                       &current, gathering->error);
    bool found = model && (!model_needs_torch(&model->module) ||
                           FAIL(gathering->error, PHASM_ERROR_ARGUMENT,
                                "model %u is no plain dense network, so its time cannot be worked "
                                "out; `phasm report` measures it, and --layers and --width predict "
                                "for a dense one",
                                model->version));
    if (found) {
        take_model(gathering, model);
    }
    model_free(model);
    return found;
}

static bool find_binding_cost(struct gathering *gathering) {
    const struct binding *binding = gathering->binding;
    for (size_t i = 0; i < binding->node_count; i++) {
        enum optic optic = binding->nodes[i]->optic;
        caution_if(gathering->scenario, CAUTION_GETTERS,
                   optic == OPTIC_ACCESSOR || optic == OPTIC_ITERATE || optic == OPTIC_VIEW);
    }
    return sample_make(gathering->folder, binding, &gathering->summary, &gathering->sample,
                       gathering->error) &&
           binding_cost_measure(&gathering->sample, &gathering->scenario->binding,
                                gathering->error);
}

bool scenario_gather(const char *directory, const char *folder, const struct settings *settings,
                     const struct scenario_options *options, struct scenario *scenario,
                     struct error *error) {
    *scenario = (struct scenario){.batch = (size_t)options->batch,
                                  .threads = (size_t)settings->threads,
                                  .on_gpu = backend_place_is_gpu(backend_place_of(settings)),
                                  .audit_share = settings->audit};
    struct gathering gathering = {.folder = folder,
                                  .settings = settings,
                                  .options = options,
                                  .scenario = scenario,
                                  .error = error};
    bool done = find_machine(directory, &gathering) &&
                (gathering.binding = folder_binding(folder, error)) &&
                summary_read_all(folder, gathering.binding, &gathering.summary, error) &&
                find_program(&gathering) && find_work(&gathering) &&
                find_binding_cost(&gathering) && find_model(&gathering);
    if (done) {
        snprintf(scenario->name, sizeof scenario->name, "%s", gathering.binding->name);
    }
    sample_free(&gathering.sample);
    free(gathering.summary.ranges);
    binding_free(gathering.binding);
    return done;
}
