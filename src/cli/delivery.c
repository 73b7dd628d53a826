/* Merges a description, prints it, and writes its binding and its wrapper. */
#include "cli/delivery.h"

#include "base/files.h"
#include "base/log.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "discover/description_json.h"
#include "discover/verdict.h"
#include "optics/binding.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum status delivery_prepare(const struct invocation *invocation, struct delivery *delivery) {
    struct error error;
    int max_length = 0;
    if (!option_integer(invocation, DELIVERY_MAX_LENGTH, 1, BINDING_MAX_VALUES, &max_length,
                        &error)) {
        return options_refuse(invocation->command, &error);
    }
    delivery->options.max_length = (size_t)max_length;
    delivery->options.is_partial = invocation->values[DELIVERY_PARTIAL] != NULL;
    return STATUS_DONE;
}

enum status delivery_finish(const struct invocation *invocation, const struct delivery *delivery,
                            struct description *description) {
    struct error error;
    description_sort(description);
    description_note_unbindable(description, &delivery->options);
    struct json_writer writer = description_to_json(description);
    bool done = output_json(&writer, &error);
    const char *path = invocation->values[DELIVERY_EMIT_BINDING];
    if (done && path) {
        char *text = description_to_binding(description, &delivery->options, &error);
        done = text && file_replace(path, text, strlen(text), &error);
        free(text);
    }
    if (!done) {
        messages_fail(description->signature.name, &error);
    }
    return done ? STATUS_DONE : STATUS_FAILED;
}

void delivery_free(struct delivery *delivery) {
    description_free(&delivery->merged);
}
