/* Puts the same rows to a network and to its rounded copy, and keeps the copy if they agree. */
#include "learn/shorten.h"

#include "base/network.h"
#include "engine/shorts.h"

#include <math.h>

/* In tolerances. */
#define HARMLESS_MOVE 0.05

/* Of the rows, may move further: the least change tips a category or a whole number somewhere. */
#define MOVED_SHARE 0.001

static bool agree(struct examiner *full, struct examiner *rounded, const struct row_list *rows) {
    size_t compared = 0;
    size_t moved = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const char *row = row_list_at(rows, i);
        if (isfinite(examine(full, row).error)) {
            compared++;
            moved += examine(rounded, row).fault ||
                     !(codec_error(full->model->codec, full->answer, rounded->answer, NULL) <=
                       HARMLESS_MOVE);
        }
    }
    return compared > 0 && (double)moved <= MOVED_SHARE * (double)compared;
}

bool shorten_if_harmless(const struct binding *binding, const struct codec *codec,
                         const struct row_list *rows, phasm_network **network,
                         struct error *error) {
    phasm_network *copy = network_copy(*network);
    if (!copy) {
        return FAIL_MEMORY(error);
    }
    struct model_parts models[] = {{binding, codec, .network = *network},
                                   {binding, codec, .network = copy}};
    struct examiner full = {0};
    struct examiner rounded = {0};
    bool differs = shorts_round(copy);
    bool done = !differs || (examiner_init(&full, &models[0], error) &&
                             examiner_init(&rounded, &models[1], error));
    bool harmless = differs && done && agree(&full, &rounded, rows);
    examiner_release(&full);
    examiner_release(&rounded);
    network_free(harmless ? *network : copy);
    *network = harmless ? copy : *network;
    return done;
}
