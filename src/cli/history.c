/* Loads the versions one at a time, and describes each in a line or an object. */
#include "cli/history.h"

#include "cli/info.h"
#include "store/source.h"

#include <math.h>

enum state {
    STATE_KEPT,
    STATE_UNMEASURED,
    STATE_NOT_KEPT,
    STATE_MISFIT,
    STATE_UNREADABLE,
};

static const struct {
    const char *key;
    const char *words;
} states[] = {
    [STATE_KEPT] = {"promise_kept", "promise kept"},
    [STATE_UNMEASURED] = {"unmeasured", "not measured"},
    [STATE_NOT_KEPT] = {"promise_not_kept", "promise not kept"},
    [STATE_MISFIT] = {"does_not_fit", "does not fit"},
    [STATE_UNREADABLE] = {"unreadable", "cannot be read"},
};

enum making {
    MADE_BY_TRAINING,
    MADE_BY_IMPORT,
    MADE_BY_FINE_TUNING
};
static const char *const making_names[] = {"trained", "imported", "fine-tuned"};

struct record {
    unsigned version;
    enum state state;
    struct error error;  /* for the last two states */
    struct model *model; /* null if it is unreadable */
    cJSON *report;
    enum making making;
    double parent; /* NaN if it has none */
    struct held_out held_out;
    const char *date;
    cJSON *pull; /* null unless it was pulled */
    struct model_source source;
};

static void load_model(const struct survey *survey, struct record *record) {
    const struct model *model = record->model =
        model_load_version(survey->path, record->version, survey->own_binding, &record->error);
    if (model) {
        record->state = model->guard.unmeasured ? STATE_UNMEASURED
                        : model->guard.kept     ? STATE_KEPT
                                                : STATE_NOT_KEPT;
        return;
    }
    record->model = model_load_version(survey->path, record->version, NULL, &record->error);
    record->state = record->model ? STATE_MISFIT : STATE_UNREADABLE;
}

static struct record read_record(const struct survey *survey, unsigned version) {
    struct record record = {.version = version};
    load_model(survey, &record);
    record.report = model_parse_report(record.model);
    const cJSON *training = cJSON_GetObjectItem(record.report, "training");
    if (record.model && record.model->module.file.bytes) {
        bool tuned = cJSON_IsTrue(cJSON_GetObjectItem(training, "fine_tuned"));
        record.making = tuned ? MADE_BY_FINE_TUNING : MADE_BY_IMPORT;
    }
    record.parent = number_in(training, "parent");
    const char *date = json_text_in(training, "date");
    record.date = date && text_is_printable(date) ? date : NULL;
    record.held_out =
        model_held_out(record.model && record.model->guard.kept ? record.report : NULL);
    record.pull = source_read(survey->path, version, &record.source);
    return record;
}

static void free_record(struct record *record) {
    model_free(record->model);
    cJSON_Delete(record->report);
    cJSON_Delete(record->pull);
}

/* ---- As text -------------------------------------------------------------------------------- */

/* The parent of a pulled model is a version of some other folder. */
static void add_lineage(struct text *table, const struct record *record) {
    const struct model_source *source = &record->source;
    if (record->pull) {
        text_append(table, "pulled from %s, version %u of %s%s%s", source->server, source->version,
                    source->name, source->alias ? "@" : "", source->alias ? source->alias : "");
        return;
    }
    text_append(table, "%s", making_names[record->making]);
    if (record->parent > 0) {
        text_append(table, " from version %.0f", record->parent);
    } else if (record->making != MADE_BY_TRAINING) {
        text_append(table, " from %s", record->model->module.origin.name);
    }
}

static void add_line(struct text *table, const struct survey *survey, const struct record *record) {
    text_append(table, "%u%s\t%s\t", record->version,
                record->version == survey->current.version ? " (current)" : "",
                states[record->state].words);
    if (record->model) {
        info_add_network(table, record->model);
        text_append(table, "\t");
        info_add_number(table, info_worst_relative_error(record->model));
        info_add_share(table, record->held_out.answered, "\t");
        info_add_share(table, record->held_out.within, "\t");
        text_append(table, "%s\t", record->date ? record->date : "-");
        add_lineage(table, record);
    }
    text_append(table, "\n");
}

bool history_print(const struct survey *survey, struct error *error) {
    struct text table = {0};
    for (size_t i = 0; i < survey->versions.count; i++) {
        if (i == 0) {
            text_append(&table, "\nVersion\tState\tNetwork\tRMSE/deviation\tAnswered\t"
                                "Within tolerance\tMade\tLineage\n");
        }
        struct record record = read_record(survey, survey->versions.numbers[i]);
        add_line(&table, survey, &record);
        free_record(&record);
    }
    return output_table(&table, error);
}

/* ---- As JSON -------------------------------------------------------------------------------- */

static void add_known(struct json_writer *writer, cJSON *object, const char *key, double value) {
    if (!isnan(value)) {
        json_add_number(writer, object, key, value);
    }
}

static void add_object(struct json_writer *writer, cJSON *object, const struct record *record) {
    json_add_integer(writer, object, "version", record->version);
    json_add_string(writer, object, "state", states[record->state].key);
    if (record->state == STATE_MISFIT || record->state == STATE_UNREADABLE) {
        json_add_string(writer, object, "error", record->error.text);
    }
    if (!record->model) {
        return;
    }
    add_known(writer, object, "relative_rmse", info_worst_relative_error(record->model));
    add_known(writer, object, "answered", record->held_out.answered);
    add_known(writer, object, "within_tolerance", record->held_out.within);
    if (record->date) {
        json_add_string(writer, object, "date", record->date);
    }
    cJSON *lineage = json_add_object(writer, object, "lineage");
    json_add_string(writer, lineage, "made", making_names[record->making]);
    if (record->making != MADE_BY_TRAINING) {
        json_add_string(writer, lineage, "file", record->model->module.origin.name);
    }
    if (record->pull) {
        source_add(writer, json_add_object(writer, lineage, "pulled"), &record->source);
    } else {
        add_known(writer, lineage, "parent", record->parent);
    }
}

void history_add_json(struct json_writer *writer, cJSON *object, const struct survey *survey) {
    static const char *const reasons[] = {
        [CURRENT_NEWEST] = "newest", [CURRENT_CHOSEN] = "chosen", [CURRENT_PINNED] = "pinned"};
    if (survey->current.version > 0) {
        cJSON *current = json_add_object(writer, object, "current");
        json_add_integer(writer, current, "version", survey->current.version);
        json_add_string(writer, current, "reason", reasons[survey->current.reason]);
        if (survey->current.passed_over > 0) {
            json_add_integer(writer, current, "passed_over", survey->current.passed_over);
        }
    }
    cJSON *history = json_add_array(writer, object, "history");
    for (size_t i = 0; i < survey->versions.count; i++) {
        struct record record = read_record(survey, survey->versions.numbers[i]);
        add_object(writer, json_add_object(writer, history, NULL), &record);
        free_record(&record);
    }
}
