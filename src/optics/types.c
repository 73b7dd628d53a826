/* Loads and stores values of each primitive type. */
#include "optics/types.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *const type_names[TYPE_COUNT] = {
    NULL,          "bool",          "int8",           "int16",
    "int32",       "int64",         "uint8",          "uint16",
    "uint32",      "uint64",        "float",          "double",
    "long_double", "complex_float", "complex_double", "complex_long_double",
};

bool type_is_valid(int type) {
    return type >= PHASM_BOOL && type < TYPE_COUNT;
}

size_t type_value_bytes(phasm_type part) {
    enum {
        X87_DIGITS = 64,
        X87_BYTES = 10
    };
    return part == PHASM_LONG_DOUBLE && LDBL_MANT_DIG == X87_DIGITS ? X87_BYTES : type_size(part);
}

#define LOAD(T, bytes) (*(T *)memcpy(&(T){0}, bytes, sizeof(T)))

int64_t type_load_integer(phasm_type type, const void *bytes) {
    switch (type) {
    case PHASM_BOOL:
        return LOAD(uint8_t, bytes) != 0;
    case PHASM_INT8:
        return LOAD(int8_t, bytes);
    case PHASM_INT16:
        return LOAD(int16_t, bytes);
    case PHASM_INT32:
        return LOAD(int32_t, bytes);
    case PHASM_UINT8:
        return LOAD(uint8_t, bytes);
    case PHASM_UINT16:
        return LOAD(uint16_t, bytes);
    case PHASM_UINT32:
        return LOAD(uint32_t, bytes);
    default:
        return LOAD(int64_t, bytes);
    }
}

void type_store_integer(phasm_type type, void *bytes, int64_t value) {
    switch (type_size(type)) {
    case sizeof(uint8_t):
        memcpy(bytes, &(uint8_t){(uint8_t)value}, sizeof(uint8_t));
        break;
    case sizeof(uint16_t):
        memcpy(bytes, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
        break;
    case sizeof(uint32_t):
        memcpy(bytes, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
        break;
    default:
        memcpy(bytes, &value, sizeof value);
    }
}

double type_load(phasm_type type, const void *bytes) {
    switch (type) {
    case PHASM_DOUBLE:
        return LOAD(double, bytes);
    case PHASM_FLOAT:
        return (double)LOAD(float, bytes);
    case PHASM_LONG_DOUBLE:
        return (double)LOAD(long double, bytes);
    case PHASM_UINT64:
        return (double)LOAD(uint64_t, bytes);
    default:
        return (double)type_load_integer(type, bytes);
    }
}

void type_span(phasm_type type, double *low, double *end) {
    bool is_signed = type >= PHASM_INT8 && type <= PHASM_INT64;
    int bits = type == PHASM_BOOL ? 1 : 8 * (int)type_size(type) - is_signed;
    *end = (double)(bits < 64 ? UINT64_C(1) << (bits & 63) : UINT64_MAX); /* rounds to 2^64 */
    *low = is_signed ? -*end : 0;
}

static bool store_rounded(phasm_type type, void *bytes, double value) {
    double low;
    double end;
    type_span(type, &low, &end);
    double whole = round(value);
    if (!(whole >= low && whole < end)) {
        return false;
    }
    type_store_integer(type, bytes, low < 0 ? (int64_t)whole : (int64_t)(uint64_t)whole);
    return true;
}

bool type_store(phasm_type type, void *bytes, double value) {
    switch (type) {
    case PHASM_DOUBLE:
        memcpy(bytes, &value, sizeof value);
        return isfinite(value);
    case PHASM_FLOAT:
        memcpy(bytes, &(float){(float)value}, sizeof(float));
        return isfinite((float)value);
    case PHASM_LONG_DOUBLE:
        memset(bytes, 0, sizeof(long double));
        memcpy(bytes, &(long double){(long double)value}, type_value_bytes(type));
        return isfinite(value);
    default:
        return store_rounded(type, bytes, value);
    }
}
