/* The value of a setting, as NAME=VALUE; without a name, the words of a calling convention. */
#include "base/convention.h"
#include "base/settings.h"
#include "fuzz/harness.h"

static bool read_setting(const char *name, const char *value, struct error *error) {
    struct settings settings;
    REQUIRE(settings_read(&settings, error), error->text);
    if (!settings_override(&settings, name, value, error)) {
        return false;
    }
    phasm_mode mode;
    unsigned version = 0;
    settings_mode(&settings, "f", &mode);
    settings_leave_csv(&settings, "f");
    settings_pin(&settings, "f", &version, error);
    free(settings_folder(&settings));
    REQUIRE(settings.promise > 0 && settings.promise < 1, NULL);
    REQUIRE(settings.audit >= 0 && settings.audit <= 1, NULL);
    REQUIRE(settings.threads <= SETTINGS_MOST_THREADS && version <= SETTINGS_LAST_VERSION, NULL);
    return true;
}

static bool read_convention(const char *words, struct error *error) {
    phasm_convention convention;
    phasm_convention again;
    if (!convention_parse(words, &convention, error)) {
        return false;
    }
    struct convention_text text = convention_text(&convention);
    REQUIRE(convention_parse(text.words, &again, error), error->text);
    REQUIRE(strcmp(convention_text(&again).words, text.words) == 0, text.words);
    return true;
}

bool target_read(char *bytes, size_t size, struct error *error) {
    char *text = strndup(bytes, size);
    char *equals = strchr(text, '=');
    if (equals) {
        *equals = '\0';
    }
    bool is_read = equals ? read_setting(text, equals + 1, error) : read_convention(text, error);
    free(text);
    return is_read;
}

void target_sow(void) {
    static const char *const seeds[] = {"PHASM_CALL_MODE=infer, f = DumpTrainingData",
                                        "PHASM_MODEL_VERSION=2,f=3",
                                        "PHASM_DEVICE=cuda:1",
                                        "PHASM_CAPTURE_LIMIT=1.5G",
                                        "PHASM_TRAIN_SECONDS=10",
                                        "PHASM_AUDIT=0.01",
                                        "PHASM_DIR=data",
                                        "PHASM_WORKERS=4",
                                        "PHASM_STRICT=yes",
                                        "PHASM_DESIGN=sobol",
                                        ""};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        sow_text(seeds[i]);
    }
}
