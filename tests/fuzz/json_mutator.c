/* The mutator of every target whose input is one JSON document. */
#include "base/random.h"
#include "fuzz/harness.h"
#include "fuzz/json_edits.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    uint64_t random = seed;
    cJSON *document =
        random_below(&random, 8) > 0 ? cJSON_ParseWithLength((char *)data, size) : NULL;
    if (document) {
        json_edit(document, &random);
    }
    char *text = cJSON_PrintUnformatted(document);
    if (text && strlen(text) <= room) {
        size = strlen(text);
        memcpy(data, text, size);
    } else {
        size = LLVMFuzzerMutate(data, size, room);
    }
    cJSON_free(text);
    cJSON_Delete(document);
    return size;
}
