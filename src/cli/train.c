/* phasm train: trains surrogates one after another, with a progress bar and a gentle Ctrl-C. */
#include "learn/train.h"

#include "backend/backend.h"
#include "base/clock.h"
#include "base/network.h"
#include "cli/background.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/survey.h"
#include "learn/orders.h"
#include "learn/round.h"
#include "store/current.h"
#include "store/folder.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    DIRECTORY,
    SECONDS,
    STEPS,
    SEED,
    TOLERANCE,
    PROMISE,
    MEMORY,
    DEVICE,
    PLUGIN_PATH,
    LAYERS,
    WIDTH,
    ACTIVATION,
    FROM,
    FREEZE,
    CONVENTION,
    ADAPT,
    THREADS,
    QUIET,
    JSON,
    CHILD,
    NICE,
    KEEP,
    CAPTURE_LIMIT,
    DISTRUST,
    ORIGINAL_SECONDS,
    LESSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [SECONDS] = {"seconds", "S", "PHASM_TRAIN_SECONDS", "the time for each surrogate"},
    [STEPS] = {"steps", "N", "PHASM_TRAIN_STEPS", "take N steps instead, unless 0"},
    [SEED] = {"seed", "N", "PHASM_SEED", "with --steps, reproduces a model"},
    [TOLERANCE] = OPTION_TOLERANCE,
    [PROMISE] = OPTION_PROMISE,
    [MEMORY] = {"memory", "SIZE", "PHASM_TRAIN_MEMORY", "for rows; more are sampled"},
    [DEVICE] = OPTION_DEVICE,
    [PLUGIN_PATH] = {"plugin-path", "FOLDER", "PHASM_PLUGIN_PATH", "where the libtorch plugin is"},
    [LAYERS] = {"layers", "N", NULL, "hidden layers, in place of a search"},
    [WIDTH] = {"width", "N", NULL, "units in each hidden layer"},
    [ACTIVATION] = OPTION_ACTIVATION,
    [FROM] = {"from", "FILE|VERSION", NULL, "go on from a TorchScript file or a stored model"},
    [FREEZE] = {"freeze", NULL, NULL, "keep its weights, and train only adapter layers"},
    [CONVENTION] = OPTION_CONVENTION,
    [ADAPT] = {"adapt", NULL, NULL, "go on from the current model; store only a better one"},
    [THREADS] = {"threads", "N", "PHASM_THREADS", "more than 1 pays only for wide networks"},
    [QUIET] = {"quiet", NULL, NULL, "print only warnings and failures"},
    [JSON] = OPTION_JSON,
    [CHILD] = {"child", NULL, NULL, NULL},
    [NICE] = {"nice", "N", "PHASM_ADAPT_NICE", NULL},
    [KEEP] = {"keep", "N", "PHASM_ADAPT_KEEP", NULL},
    [CAPTURE_LIMIT] = {"capture-limit", "SIZE", "PHASM_CAPTURE_LIMIT", NULL},
    [DISTRUST] = {"distrust", "VERSION", NULL, NULL},
    [ORIGINAL_SECONDS] = {"original-seconds", "S", NULL, NULL},
    [LESSON] = {"lesson", "KIND", NULL, NULL}, /* "draft" or "final", of an exploration */
};

enum {
    /* One Ctrl-C can arrive twice, through a parent and through the process group. */
    SECONDS_UNTIL_INSISTING = 2
};

/* When the first signal came, plus one; 0 until then. A handler may run on any thread. */
static atomic_long stop_time;

static void on_signal(int number) {
    long now = (long)clock_whole_seconds() + 1;
    long first = 0;
    if (!atomic_compare_exchange_strong(&stop_time, &first, now) &&
        now - first >= SECONDS_UNTIL_INSISTING) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* A launcher may answer Ctrl-C by killing its ranks, but passes SIGUSR1 on. */
static void handle_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGUSR1};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        /* A job in the background is meant to ignore Ctrl-C. */
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
            sigaction(numbers[i], &action, NULL);
        }
    }
    /* The model is worth saving even if nobody reads the messages any more. */
    signal(SIGPIPE, SIG_IGN);
}

struct session {
    const struct invocation *invocation;
    struct train_options options;
    struct round_request round; /* with --adapt */
    const char *name;           /* of the surrogate in training */
    struct json_writer writer;
    cJSON *results;
};

static bool on_progress(void *context, const struct fit_progress *progress) {
    const struct session *session = context;
    if (session->invocation->settings.log_level >= PHASM_LOG_INFO) {
        char detail[64];
        snprintf(detail, sizeof detail, "error %.2g tolerances", sqrt(progress->held_out_loss));
        messages_show_progress(session->name, progress->fraction, detail);
    }
    return stop_time == 0;
}

static bool on_progress_of_follower(void *context, const struct fit_progress *progress) {
    (void)context;
    (void)progress;
    return stop_time == 0;
}

static bool read_source(const struct invocation *invocation, struct train_options *chosen,
                        struct error *error) {
    const char *from = invocation->values[FROM];
    bool is_version = from && from[strspn(from, "0123456789")] == '\0';
    int version = 0;
    if (from && invocation->argument_count != 1) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "--from needs the name of one surrogate");
    }
    if (invocation->values[CONVENTION] && (!from || is_version)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "--convention goes with --from FILE");
    }
    if (is_version && !option_integer(invocation, FROM, 1, INT_MAX, &version, error)) {
        return false;
    }
    chosen->source_path = is_version ? NULL : from;
    chosen->source_version = (unsigned)version;
    chosen->freeze = invocation->values[FREEZE] != NULL;
    return convention_parse(invocation->values[CONVENTION], &chosen->convention, error);
}

static bool read_round(struct session *session, struct error *error) {
    const struct invocation *invocation = session->invocation;
    int distrusted = 0;
    if (invocation->values[ADAPT] && invocation->values[FROM]) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "--adapt starts from the current model; leave out --from");
    }
    if (invocation->values[ORIGINAL_SECONDS]) {
        number_parse(invocation->values[ORIGINAL_SECONDS], &session->options.original_seconds);
    }
    bool valid = option_integer(invocation, DISTRUST, 0, INT_MAX, &distrusted, error);
    session->round = (struct round_request){&invocation->settings,
                                            invocation->values[ADAPT] && invocation->values[CHILD],
                                            (unsigned)distrusted};
    return valid;
}

static bool read_options(struct session *session, struct error *error) {
    const struct invocation *invocation = session->invocation;
    struct train_options *chosen = &session->options;
    *chosen = train_options_of(&invocation->settings);
    /* --seconds alone outranks a count of steps from the environment. */
    if (invocation->values[SECONDS] && !invocation->values[STEPS]) {
        chosen->fit.steps = 0;
    }
    const char *lesson = invocation->values[LESSON];
    if (lesson) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        chosen->is_draft = strcmp(lesson, "draft") == 0;
    }
    chosen->fit.progress = on_progress;
    chosen->fit.context = session;
    return option_integer(invocation, LAYERS, 0, NETWORK_MAX_HIDDEN_LAYERS, &chosen->layers,
                          error) &&
           option_integer(invocation, WIDTH, 1, NETWORK_MAX_WIDTH, &chosen->width, error) &&
           read_source(invocation, chosen, error) && read_round(session, error) &&
           option_choice(invocation, ACTIVATION, activation_names, ACTIVATION_COUNT,
                         &chosen->activation, error);
}

static bool train_as_asked(const struct session *session, const char *folder,
                           struct trained *trained, struct error *error) {
    return session->invocation->values[ADAPT]
               ? round_run(folder, session->options, &session->round, trained, error)
               : train_folder(folder, &session->options, trained, error);
}

/* After a training that stored a model that is not good enough. */
static void say_what_stays(const char *folder, const char *name) {
    struct current current;
    struct error unused;
    model_free(current_load(folder, 0, NULL, &current, &unused));
    current_warn(name, &current);
}

static bool train_one(struct session *session, const char *name) {
    session->name = name;
    struct error error;
    struct trained trained = {0};
    char *folder = survey_locate(session->invocation->directory, name, &error);
    bool done = folder && (stop_time == 0 ? train_as_asked(session, folder, &trained, &error)
                                          : FAIL(&error, PHASM_ERROR_TRAINING,
                                                 "not trained, since the command was interrupted"));
    messages_clear_progress();
    struct json_writer *writer = &session->writer;
    cJSON *result = json_add_object(writer, session->results, NULL);
    json_add_string(writer, result, "name", name);
    if (trained.version > 0) {
        json_add_integer(writer, result, "model", trained.version);
        output_embed(writer, result, "report", trained.report);
    }
    if (!done && trained.version > 0) {
        say_what_stays(folder, name);
    }
    if (!done) {
        json_add_string(writer, result, "error", error.text);
        messages_fail(folder ? name : NULL, &error);
    }
    free(trained.report);
    free(folder);
    return done;
}

/* A folder that cannot be listed counts, so that training reports the cause. */
static bool has_captures(const char *directory, const char *name) {
    char *folder = text_format("%s/%s", directory, name);
    struct names files = {0};
    struct error reported_later;
    bool found = !folder || !names_list_in(folder, FOLDER_CAPTURES, &files, &reported_later) ||
                 files.count > 0;
    names_free(&files);
    free(folder);
    return found;
}

static bool train_all(struct session *session) {
    const char *directory = session->invocation->directory;
    struct names names;
    struct error error;
    if (!folder_surrogates(directory, &names, &error)) {
        messages_fail(NULL, &error);
        return false;
    }
    bool any = false;
    bool done = true;
    for (size_t i = 0; i < names.count; i++) {
        if (has_captures(directory, names.items[i])) {
            any = true;
            done = train_one(session, names.items[i]) && done;
        }
    }
    names_free(&names);
    if (!any) {
        error_set(&error, PHASM_ERROR_TRAINING,
                  "there are no captures in %s; run the program with PHASM_CALL_MODE=capture "
                  "first, or give --dir",
                  directory);
        messages_fail(NULL, &error);
    }
    return any && done;
}

static bool train_requested(struct session *session) {
    const struct invocation *invocation = session->invocation;
    struct json_writer *writer = &session->writer;
    session->results = json_add_array(writer, json_add_object(writer, NULL, NULL), "surrogates");
    bool done = invocation->argument_count > 0 || train_all(session);
    for (size_t i = 0; i < invocation->argument_count; i++) {
        done = train_one(session, invocation->arguments[i]) && done;
    }
    struct error error;
    if (invocation->values[JSON] && !output_json(writer, &error)) {
        messages_fail(NULL, &error);
        done = false;
    }
    cJSON_Delete(writer->root);
    return done;
}

/* Of all that was asked, less what describes a rank's own machine. */
static uint64_t hash_request(const struct invocation *invocation) {
    uint64_t hash = text_hash(invocation->settings.seed, invocation->directory);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (invocation->values[i] && i != DIRECTORY && i != DEVICE && i != THREADS &&
            i != PLUGIN_PATH) {
            hash = text_hash(hash + i, invocation->values[i]);
        }
    }
    for (size_t i = 0; i < invocation->argument_count; i++) {
        hash = text_hash(hash, invocation->arguments[i]);
    }
    return hash;
}

/* Otherwise a launcher that runs many separate trainings would have all but one go undone. */
static bool check_same_request(const struct invocation *invocation, const struct team *team,
                               struct error *error) {
    uint64_t own = hash_request(invocation);
    uint64_t leaders = own;
    team_broadcast(team, &leaders, sizeof leaders);
    bool same = own == leaders ||
                FAIL(error, PHASM_ERROR_ARGUMENT,
                     "the folder, names or options differ from those of rank 0; give all ranks the "
                     "same, or set PHASM_RANK=0/1 if each process is to train on its own");
    return team_agree(team, same, error);
}

/* Only the leader reports, and only its status tells of a failure, so that the launcher does not
 * end it before it has. */
static bool train_on_ranks(struct session *session) {
    struct team team;
    struct error error;
    if (!team_join(&team, &session->invocation->settings, &error)) {
        messages_fail(NULL, &error);
        return false;
    }
    bool done = team.rank > 0;
    if (!check_same_request(session->invocation, &team, &error)) {
        if (team.rank == 0) {
            messages_fail(NULL, &error);
        }
    } else if (team.rank == 0) {
        session->options.team = team.size > 1 ? &team : NULL;
        done = train_requested(session);
        session->options.team = NULL;
        order_give(&team, ORDER_END);
    } else {
        session->options.fit.progress = on_progress_of_follower;
        orders_follow(&team, &session->options.fit);
    }
    team_leave(&team);
    return done;
}

static enum status run(const struct invocation *invocation) {
    struct session session = {.invocation = invocation};
    struct error error;
    if (!read_options(&session, &error)) {
        return options_refuse(invocation->command, &error);
    }
    if (invocation->values[QUIET]) {
        messages_be_quiet();
    }
    backend_prepare_process();
    handle_signals();
    if (session.round.paced && !background_enter(invocation->settings.adapt_nice, &error)) {
        messages_fail(NULL, &error);
        return STATUS_FAILED;
    }
    bool done =
        (team_is_expected(&invocation->settings) ? train_on_ranks : train_requested)(&session);
    if (session.round.paced) {
        messages_sign_off();
    }
    return done ? STATUS_DONE : STATUS_FAILED;
}

static bool is_child(const struct invocation *invocation) {
    return invocation->values[CHILD] != NULL;
}

const struct command train_command = {
    .name = "train",
    .arguments = "[NAME...]",
    .most_arguments = SIZE_MAX,
    .placeholders = {.first = "NAME", .later = "NAME"},
    .summary = "train models on captured calls",
    .description = "Trains each named surrogate, or all that have captures, and stores the next\n"
                   "version of its model. Ctrl-C stops early and keeps the best model so far.\n"
                   "Under mpirun or srun the ranks share the work.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
    .is_child = is_child,
};
