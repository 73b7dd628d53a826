/* Picks a value of a document, and changes, copies, wraps or removes it. */
#include "fuzz/json_edits.h"

#include "base/random.h"
#include "fuzz/harness.h"

#include <float.h>
#include <math.h>

enum {
    LONGEST_STRING = 256
};

struct choice {
    cJSON *parent;
    cJSON *value;
    uint64_t seen;
};

/* Every value below `parent` is as likely. */
static void choose(cJSON *parent, struct choice *choice, uint64_t *random) {
    for (cJSON *value = parent->child; value; value = value->next) {
        if (random_below(random, ++choice->seen) == 0) {
            choice->parent = parent;
            choice->value = value;
        }
        choose(value, choice, random);
    }
}

double awkward_number(uint64_t *random) {
    static const double edges[] = {0,       0.5,     1e-9,     DBL_MIN,    DBL_TRUE_MIN,
                                   DBL_MAX, 0x1p128, HUGE_VAL, (double)NAN};
    double sign = random_below(random, 6) == 0 ? -1 : 1;
    switch (random_below(random, 4)) {
    case 0:
        return sign * edges[random_below(random, COUNT_OF(edges))];
    case 1:
        return sign * ldexp(1, (int)random_below(random, 65)) - (double)random_below(random, 2);
    default:
        return sign * (double)random_below(random, 10);
    }
}

/* Our readers take in quotes the numbers that JSON cannot hold. */
static cJSON *new_number(uint64_t *random) {
    double number = awkward_number(random);
    if (fabs(number) >= 0x1p53 && fabs(number) <= 0x1p63) {
        int64_t whole = fabs(number) < 0x1p63 ? (int64_t)number
                        : number > 0          ? INT64_MAX
                                              : INT64_MIN;
        char *digits = text_format("%lld", (long long)whole);
        cJSON *value = cJSON_CreateString(digits);
        free(digits);
        return value;
    }
    return (isfinite(number) ? cJSON_CreateRaw : cJSON_CreateString)(number_text(number).digits);
}

static cJSON *edited_string(const char *string, uint64_t *random) {
    cJSON *inner = *string == '{' ? cJSON_Parse(string) : NULL;
    if (inner) {
        json_edit(inner, random);
        char *text = cJSON_PrintUnformatted(inner);
        cJSON *value = cJSON_CreateString(text ? text : "");
        cJSON_free(text);
        cJSON_Delete(inner);
        return value;
    }
    if (random_below(random, 2) == 0) {
        return cJSON_CreateString(harness_word(random));
    }
    char text[LONGEST_STRING + 1] = "";
    size_t length = strnlen(string, LONGEST_STRING);
    memcpy(text, string, length);
    text[LLVMFuzzerMutate((uint8_t *)text, length, LONGEST_STRING)] = '\0';
    return cJSON_CreateString(text);
}

static cJSON *successor(const cJSON *value, const cJSON *other, uint64_t *random) {
    if (random_below(random, 4) == 0) {
        return random_below(random, 2) ? cJSON_Duplicate(other, true) : new_number(random);
    }
    return cJSON_IsString(value)   ? edited_string(value->valuestring, random)
           : cJSON_IsNumber(value) ? new_number(random)
           : cJSON_IsBool(value)   ? cJSON_CreateBool(cJSON_IsFalse(value))
                                   : cJSON_Duplicate(other, true);
}

static void add(cJSON *parent, const char *key, cJSON *value) {
    if (!(cJSON_IsObject(parent) ? cJSON_AddItemToObject(parent, key, value)
                                 : cJSON_AddItemToArray(parent, value))) {
        cJSON_Delete(value);
    }
}

static void replace(const struct choice *place, cJSON *value) {
    if (value) {
        cJSON_free(value->string);
        value->string = place->value->string;
        place->value->string = NULL;
        cJSON_ReplaceItemViaPointer(place->parent, place->value, value);
    }
}

void json_edit(cJSON *document, uint64_t *random) {
    struct choice place = {0};
    struct choice other = {0};
    choose(document, &place, random);
    choose(document, &other, random);
    if (!place.value || !other.value) {
        return;
    }
    switch (random_below(random, 10)) {
    case 0:
        cJSON_Delete(cJSON_DetachItemViaPointer(place.parent, place.value));
        break;
    case 1:
        add(place.parent, other.value->string ? other.value->string : harness_word(random),
            cJSON_Duplicate(other.value, true));
        break;
    case 2:
        add(place.parent, harness_word(random), successor(other.value, place.value, random));
        break;
    case 3:
        add(place.parent, harness_word(random), cJSON_Duplicate(place.value, true));
        break;
    default:
        replace(&place, successor(place.value, other.value, random));
    }
}
