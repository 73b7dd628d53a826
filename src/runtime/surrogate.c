/* Makes, steers and frees surrogates. */
#include "runtime/surrogate.h"

#include "base/log.h"
#include "base/modes.h"
#include "runtime/adapt.h"
#include "runtime/control.h"
#include "runtime/host.h"
#include "runtime/last_error.h"
#include "runtime/predictor.h"
#include "runtime/process.h"
#include "runtime/worker.h"

#include <stdio.h>
#include <stdlib.h>

const char *phasm_version(void) {
    return PHASM_VERSION;
}

void phasm_set_logger(phasm_logger *logger, void *context) {
    AWAY_FROM_HOST;
    log_redirect(logger, context);
}

struct settings runtime_settings(void) {
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    struct settings settings;
    struct error error;
    if (!settings_read(&settings, &error) && !atomic_flag_test_and_set(&reported)) {
        bool is_mode = strstr(error.text, "PHASM_CALL_MODE=") == error.text;
        log_fault(NULL, &error, is_mode ? "Calling the original" : "Ignoring it");
    }
    return settings;
}

void surrogate_fault(phasm_surrogate *surrogate, enum notice notice, const struct error *error) {
    if (surrogate_notice(surrogate, notice)) {
        AWAY_FROM_HOST;
        log_fault(surrogate->binding->name, error, "Calling the original");
    }
}

void surrogate_out_of_memory(phasm_surrogate *surrogate) {
    static const struct error error = {PHASM_ERROR_MEMORY, "out of memory"};
    surrogate_fault(surrogate, NOTICE_MEMORY, &error);
}

bool surrogate_settle(phasm_surrogate *surrogate, struct error *error) {
    if (!surrogate->folder) {
        struct settings settings = runtime_settings();
        free(surrogate->root);
        surrogate->root = settings_folder(&settings);
        surrogate->folder = surrogate->root
                                ? text_format("%s/%s", surrogate->root, surrogate->binding->name)
                                : NULL;
        surrogate->capture_limit = settings.capture_limit;
    }
    return surrogate->folder || FAIL_MEMORY(error);
}

bool surrogate_lock_and_settle(phasm_surrogate *surrogate, struct error *error) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    bool settled = surrogate_settle(surrogate, error);
    pthread_mutex_unlock(&surrogate->lock);
    return settled;
}

static void destroy(phasm_surrogate *surrogate) {
    adapt_free(surrogate);
    workers_free(surrogate);
    predictors_free(surrogate);
    while (surrogate->revision) {
        struct revision *revision = surrogate->revision;
        surrogate->revision = revision->earlier;
        binding_free(revision->binding);
        free(revision);
    }
    pthread_mutex_destroy(&surrogate->lock);
    plan_discard(surrogate->plan);
    binding_free(surrogate->binding);
    free(surrogate->root);
    free(surrogate->folder);
    free(surrogate->summary_path);
    free(surrogate);
}

static phasm_surrogate *create(struct binding *binding, struct error *error) {
    phasm_surrogate *surrogate = calloc(1, sizeof *surrogate);
    if (!surrogate) {
        binding_free(binding);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&surrogate->lock, NULL);
    surrogate->binding = binding;
    surrogate->plan = plan_compile(binding, error);
    process_lock(); /* lest a phasm_configure fall between reading the mode and joining the list */
    struct settings settings = runtime_settings();
    phasm_mode mode;
    settings_mode(&settings, binding->name, &mode);
    surrogate_route(surrogate, process_is_sampling() ? PHASM_MODE_ORIGINAL : mode);
    bool added = surrogate->plan && (adapt_init(surrogate) || FAIL_MEMORY(error)) &&
                 process_add(surrogate, error);
    if (added) {
        control_announce(surrogate);
    }
    process_unlock();
    if (!added) {
        destroy(surrogate);
        return NULL;
    }
    return surrogate;
}

phasm_surrogate *phasm_finish(phasm_builder *builder) {
    AWAY_FROM_HOST;
    struct error error;
    struct binding *binding = binding_finish(builder, &error);
    phasm_surrogate *surrogate = binding ? create(binding, &error) : NULL;
    if (!surrogate) {
        error_publish(&error);
        log_fault(NULL, &error, "Calling the original");
    }
    return surrogate;
}

void phasm_free(phasm_surrogate *surrogate) {
    if (surrogate) {
        AWAY_FROM_HOST;
        process_remove(surrogate);
        destroy(surrogate);
    }
}

static void change_mode(phasm_surrogate *surrogate, phasm_mode mode) {
    if (mode != surrogate->mode) {
        predictor_retry(surrogate);
    }
    surrogate->explored = false;
    surrogate_route(surrogate, mode);
}

void surrogate_choose_mode(phasm_surrogate *surrogate, phasm_mode mode) {
    surrogate->mode_from_api = true;
    change_mode(surrogate, mode);
}

phasm_result phasm_configure(const char *setting, const char *value) {
    AWAY_FROM_HOST;
    struct error error;
    phasm_surrogate *surrogate = process_lock();
    bool set = settings_set(setting, value, &error);
    struct settings settings = runtime_settings();
    bool is_mode = set && span_is(span_trimmed(setting, strlen(setting)), "PHASM_CALL_MODE");
    for (; surrogate && is_mode; surrogate = surrogate->next) {
        phasm_mode mode;
        if (settings_mode(&settings, surrogate->binding->name, &mode) ||
            !surrogate->mode_from_api) {
            change_mode(surrogate, mode);
        }
    }
    process_unlock();
    if (set && span_is(span_trimmed(setting, strlen(setting)), "PHASM_CONSOLE")) {
        set = control_follow_settings(&error);
    }
    return set ? PHASM_OK : error_publish(&error);
}

phasm_result phasm_set_mode(phasm_surrogate *surrogate, phasm_mode mode) {
    AWAY_FROM_HOST;
    struct error error;
    if (!surrogate || (unsigned)mode >= MODE_COUNT) {
        error_set(&error, PHASM_ERROR_ARGUMENT, "%s",
                  surrogate ? "that is not a phasm_mode" : "the surrogate is null");
        return error_publish(&error);
    }
    struct settings settings = runtime_settings();
    phasm_mode forced;
    if (settings.call_mode_from_environment &&
        settings_mode(&settings, surrogate->binding->name, &forced) && forced != mode) {
        error_set(&error, PHASM_ERROR_OVERRIDDEN, "PHASM_CALL_MODE keeps %s in %s mode",
                  surrogate->binding->name, mode_name(forced));
        return error_publish(&error);
    }
    process_lock();
    surrogate_choose_mode(surrogate, mode);
    process_unlock();
    return PHASM_OK;
}

/* Callers go straight to the original in that mode, and would pass a console by. */
phasm_mode phasm_get_mode(const phasm_surrogate *surrogate) {
    phasm_mode route = surrogate ? surrogate->route : PHASM_MODE_ORIGINAL;
    if (__builtin_expect(route != PHASM_MODE_EXPLORE, 1)) {
        return route;
    }
    phasm_mode mode = surrogate->mode;
    return mode == PHASM_MODE_ORIGINAL ? PHASM_MODE_SUMMARY : mode;
}

size_t phasm_describe(const phasm_surrogate *surrogate, phasm_format format, char *buffer,
                      size_t size) {
    AWAY_FROM_HOST;
    struct error error;
    bool valid = (surrogate && (unsigned)format <= PHASM_FORMAT_JSON) ||
                 FAIL(&error, PHASM_ERROR_ARGUMENT, "%s",
                      surrogate ? "that is not a phasm_format" : "the surrogate is null");
    char *text = valid ? binding_print(surrogate->binding, format) : NULL;
    if (valid && !text) {
        (void)FAIL_MEMORY(&error);
    }
    if (!text) {
        error_publish(&error);
    }
    int length = snprintf(buffer, buffer ? size : 0, "%s", text ? text : "");
    free(text);
    return (size_t)length;
}
