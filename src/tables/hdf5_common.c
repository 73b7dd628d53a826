/* The plugin's entry, and its types, names and errors. */
#include "tables/hdf5_common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PHASM_API const struct hdf5_plugin phasm_hdf5_plugin = {PHASM_VERSION, hdf5_open, hdf5_write};

void hdf5_start(void) {
    /* The library's own clean-up at exit crashes on a file that it could not finish writing. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *error) {
    if (depth == 0 && entry->desc) {
        error_set(error, PHASM_ERROR_FILE, "%s", entry->desc);
    }
    return 0;
}

bool hdf5_fail(struct error *error, const char *action) {
    error_set(error, PHASM_ERROR_FILE, "HDF5 gives no cause");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, error);
    return FAIL_WITHIN(error, "%s: ", action);
}

void hdf5_release(hid_t identifier) {
    if (identifier > 0) {
        H5Idec_ref(identifier);
    }
}

hid_t hdf5_type(phasm_type type, const char *real, const char *imaginary) {
    if (type == PHASM_BOOL) {
        /* As h5py stores it. */
        hid_t truth = H5Tenum_create(H5T_NATIVE_INT8);
        H5Tenum_insert(truth, "FALSE", &(int8_t){0});
        H5Tenum_insert(truth, "TRUE", &(int8_t){1});
        return truth;
    }
    const hid_t natives[] = {H5T_NATIVE_INT8,   H5T_NATIVE_INT16,  H5T_NATIVE_INT32,
                             H5T_NATIVE_INT64,  H5T_NATIVE_UINT8,  H5T_NATIVE_UINT16,
                             H5T_NATIVE_UINT32, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT,
                             H5T_NATIVE_DOUBLE, H5T_NATIVE_LDOUBLE};
    hid_t part = natives[type_of_part(type) - PHASM_INT8];
    if (type_parts(type) == 1) {
        return H5Tcopy(part);
    }
    hid_t pair = H5Tcreate(H5T_COMPOUND, type_size(type));
    H5Tinsert(pair, real, 0, part);
    H5Tinsert(pair, imaginary, type_size(type) / 2, part);
    return pair;
}

struct hdf5_rows hdf5_select(hid_t dataset, uint64_t first, size_t count) {
    hid_t file = H5Dget_space(dataset);
    hsize_t start[H5S_MAX_RANK] = {first};
    hsize_t extent[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(file, extent, NULL);
    extent[0] = count;
    H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, extent, NULL);
    return (struct hdf5_rows){H5Screate_simple(rank, extent, NULL), file};
}

struct hdf5_name hdf5_escape(const char *name) {
    struct hdf5_name link = {""};
    char *end = link.text;
    for (const char *c = name; *c; c++) {
        bool escaped = *c == '/' || *c == '%' || strcmp(name, ".") == 0;
        end += escaped ? sprintf(end, "%%%02X", (unsigned)*c) : sprintf(end, "%c", *c);
    }
    return link;
}

void hdf5_unescape(const char *link, char name[NPY_MAX_NAME + 1]) {
    size_t length = 0;
    while (*link && length < NPY_MAX_NAME) {
        bool escaped = link[0] == '%' && link[1] == '2' && link[2] && strchr("5EF", link[2]);
        name[length++] = (char)(escaped ? strtol((char[]){'2', link[2], '\0'}, NULL, 16) : *link);
        link += escaped ? 3 : 1;
    }
    name[length] = '\0';
}
