/* Edits a safetensors file's header or one of its tensors, and keeps its lengths in step. */
#include "base/random.h"
#include "fuzz/harness.h"
#include "fuzz/json_edits.h"

#include <math.h>

enum {
    MOST_DATA_BYTES = 1 << 16
};

struct file {
    cJSON *header;
    char data[MOST_DATA_BYTES];
    size_t size;
};

static size_t size_at(const cJSON *array, int index, size_t most) {
    double number = cJSON_GetNumberValue(cJSON_GetArrayItem(array, index));
    return number >= 0 && number <= (double)most ? (size_t)number : 0;
}

static size_t element_bytes(const cJSON *tensor) {
    const char *type = json_text_in(tensor, "dtype");
    return !type ? 0 : strstr(type, "64") ? 8 : strstr(type, "32") ? 4 : 1;
}

/* Gives each tensor the room that its shape asks for, with as much of its old data as fits. */
static void lay_out(struct file *file) {
    static char old[MOST_DATA_BYTES];
    size_t old_size = file->size;
    memcpy(old, file->data, old_size);
    file->size = 0;
    for (cJSON *tensor = file->header->child; tensor; tensor = tensor->next) {
        const cJSON *shape = cJSON_GetObjectItem(tensor, "shape");
        size_t bytes = element_bytes(tensor) * size_at(shape, 0, MOST_DATA_BYTES) *
                       (cJSON_GetArraySize(shape) > 1 ? size_at(shape, 1, MOST_DATA_BYTES) : 1);
        const cJSON *offsets = cJSON_GetObjectItem(tensor, "data_offsets");
        if (!offsets || bytes > MOST_DATA_BYTES - file->size) {
            continue;
        }
        size_t start = size_at(offsets, 0, old_size);
        memset(file->data + file->size, 0, bytes);
        memcpy(file->data + file->size, old + start,
               bytes < old_size - start ? bytes : old_size - start);
        int range[] = {(int)file->size, (int)(file->size + bytes)};
        cJSON_ReplaceItemInObject(tensor, "data_offsets", cJSON_CreateIntArray(range, 2));
        file->size += bytes;
    }
}

static void edit_tensor(struct file *file, uint64_t *random) {
    int index = (int)random_below(random, (uint64_t)cJSON_GetArraySize(file->header));
    const cJSON *tensor = cJSON_GetArrayItem(file->header, index);
    const cJSON *offsets = cJSON_GetObjectItem(tensor, "data_offsets");
    size_t start = size_at(offsets, 0, file->size);
    size_t end = size_at(offsets, 1, file->size);
    size_t width = element_bytes(tensor);
    if (width == 0 || end < start + width) {
        return;
    }
    char *place = file->data + start + random_below(random, (end - start) / width) * width;
    double number = awkward_number(random);
    if (width == 1 || random_below(random, 4) == 0) {
        LLVMFuzzerMutate((uint8_t *)place, width, width);
    } else if (width == sizeof(float)) {
        memcpy(place, &(float){(float)number}, width);
    } else if (json_text_in(tensor, "dtype")[0] == 'F') {
        memcpy(place, &number, width);
    } else {
        memcpy(place, &(int64_t){fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN}, width);
    }
}

/* The binding and the architecture are single strings of the header, and deserve more edits. */
static void edit(struct file *file, uint64_t *random) {
    cJSON *metadata = file->header->child;
    switch (random_below(random, 6)) {
    case 0:
        json_edit(file->header, random);
        break;
    case 1:
        json_edit(file->header, random);
        lay_out(file);
        break;
    case 2:
    case 3:
        json_edit(metadata, random);
        break;
    default:
        edit_tensor(file, random);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static struct file file;
    uint64_t random = seed;
    uint64_t length = 0;
    file.header = NULL;
    if (size > sizeof length && size <= MOST_DATA_BYTES && random_below(&random, 8) > 0) {
        memcpy(&length, data, sizeof length);
        file.header = cJSON_ParseWithLength((char *)data + sizeof length,
                                            length <= size - sizeof length ? length : 0);
    }
    char *text = NULL;
    if (file.header && file.header->child) {
        file.size = size - sizeof length - length;
        memcpy(file.data, data + sizeof length + length, file.size);
        edit(&file, &random);
        text = cJSON_PrintUnformatted(file.header);
    }
    if (text && sizeof length + strlen(text) + file.size <= room) {
        length = strlen(text);
        memcpy(mempcpy(mempcpy(data, &length, sizeof length), text, length), file.data, file.size);
        size = sizeof length + length + file.size;
    } else {
        size = LLVMFuzzerMutate(data, size, room);
    }
    cJSON_free(text);
    cJSON_Delete(file.header);
    return size;
}
