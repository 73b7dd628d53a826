/* Reads the datasets of one group as arrays of native numbers. */
#include "base/text.h"
#include "tables/hdf5_common.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARRAYS = 1 << 16,
    CACHE_SLOTS = 521,
    CACHE_BYTES = 1 << 24 /* per dataset, so that a compressed chunk is unpacked only once */
};

struct origin {
    hid_t dataset;
    hid_t type; /* to read it as */
    char *rows;
};

struct hdf5_arrays {
    struct arrays arrays;
    struct origin *origins;
    size_t capacity;
    hid_t file;
    bool is_full;
};

static size_t row_bytes(const struct array *array) {
    return shape_count(array->shape, array->rank) * type_size(array->type);
}

static bool load(struct arrays *arrays, size_t index, uint64_t first, size_t count,
                 struct slab *slab, struct error *error) {
    struct origin *origin = &((struct hdf5_arrays *)arrays)->origins[index];
    const struct array *array = &arrays->items[index];
    /* No later load is larger than the first. */
    if (!origin->rows && !(origin->rows = calloc(count, row_bytes(array)))) {
        return FAIL_MEMORY(error);
    }
    *slab = (struct slab){origin->rows, row_bytes(array)};
    struct hdf5_rows spaces = hdf5_select(origin->dataset, first, count);
    bool done = H5Dread(origin->dataset, origin->type, spaces.memory, spaces.file, H5P_DEFAULT,
                        origin->rows) >= 0 ||
                hdf5_fail(error, array->name);
    hdf5_release(spaces.memory);
    hdf5_release(spaces.file);
    return done;
}

static void release(struct arrays *arrays) {
    struct hdf5_arrays *file = (struct hdf5_arrays *)arrays;
    for (size_t i = 0; i < arrays->count; i++) {
        hdf5_release(file->origins[i].dataset);
        hdf5_release(file->origins[i].type);
        free(file->origins[i].rows);
    }
    hdf5_release(file->file);
    free(arrays->items);
    free(file->origins);
    free(file);
}

/* ---- Types. Each function returns the type to read with, or a negative number. --------------- */

static hid_t read_as_real(hid_t stored, struct array *array) {
    H5T_class_t class = H5Tget_class(stored);
    if (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM) {
        return H5I_INVALID_HID;
    }
    hid_t native = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    if (native >= 0 && H5Tget_precision(native) >= H5Tget_precision(stored)) {
        const char *kind = class == H5T_FLOAT ? "f" : H5Tget_sign(native) == H5T_SGN_2 ? "i" : "u";
        array->type = type_of_kind(*kind, H5Tget_size(native));
    }
    return native;
}

static hid_t read_as_complex(hid_t stored, struct array *array) {
    static const char *const names[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}};
    for (size_t i = 0; i < COUNT_OF(names) && H5Tget_nmembers(stored) == 2; i++) {
        if (H5Tget_member_index(stored, names[i][0]) < 0 ||
            H5Tget_member_index(stored, names[i][1]) < 0) {
            continue;
        }
        hid_t parts[] = {H5Tget_member_type(stored, 0), H5Tget_member_type(stored, 1)};
        if (H5Tget_class(parts[0]) == H5T_FLOAT && H5Tequal(parts[0], parts[1]) > 0) {
            array->type = type_of_kind('c', H5Tget_size(parts[0]) * 2);
        }
        hdf5_release(parts[0]);
        hdf5_release(parts[1]);
        return array->type ? hdf5_type(array->type, names[i][0], names[i][1]) : H5I_INVALID_HID;
    }
    return H5I_INVALID_HID;
}

static hid_t read_as_number(hid_t stored, struct array *array) {
    return H5Tget_class(stored) == H5T_COMPOUND ? read_as_complex(stored, array)
                                                : read_as_real(stored, array);
}

static bool add_axes(struct array *array, const hsize_t *extent, int rank) {
    bool fits = rank >= 0 && array->rank + (size_t)rank <= BINDING_MAX_RANK;
    for (int axis = 0; fits && axis < rank; axis++) {
        array->shape[array->rank++] = extent[axis];
    }
    return fits;
}

static hid_t read_as(hid_t stored, struct array *array) {
    if (H5Tget_class(stored) != H5T_ARRAY) {
        return read_as_number(stored, array);
    }
    hsize_t extent[H5S_MAX_RANK];
    int rank = H5Tget_array_dims2(stored, extent);
    hid_t base = H5Tget_super(stored);
    hid_t element = add_axes(array, extent, rank) ? read_as_number(base, array) : H5I_INVALID_HID;
    hid_t type = H5Tarray_create2(element, (unsigned)rank, extent);
    hdf5_release(element);
    hdf5_release(base);
    return type;
}

/* ---- Listing -------------------------------------------------------------------------------- */

/* Takes over `type`, and holds the dataset. */
static void add(struct hdf5_arrays *file, struct array array, hid_t dataset, hid_t type) {
    struct arrays *arrays = &file->arrays;
    if (arrays->count == file->capacity && arrays->count < MOST_ARRAYS) {
        size_t capacity = file->capacity ? 2 * file->capacity : 16;
        struct array *items = realloc(arrays->items, capacity * sizeof *items);
        arrays->items = items ? items : arrays->items;
        struct origin *origins = realloc(file->origins, capacity * sizeof *origins);
        file->origins = origins ? origins : file->origins;
        file->capacity = items && origins ? capacity : file->capacity;
    }
    if (arrays->count == file->capacity) {
        file->is_full = true;
        hdf5_release(type);
        return;
    }
    if (dataset >= 0) {
        H5Iinc_ref(dataset);
    }
    array.type = type >= 0 ? array.type : (phasm_type)0;
    file->origins[arrays->count] = (struct origin){dataset, type, NULL};
    arrays->items[arrays->count++] = array;
}

static void add_members(struct hdf5_arrays *file, const struct array *table, hid_t dataset,
                        hid_t stored) {
    for (int i = 0; i < H5Tget_nmembers(stored); i++) {
        struct array array = *table;
        char *name = H5Tget_member_name(stored, (unsigned)i);
        hid_t member = H5Tget_member_type(stored, (unsigned)i);
        hid_t inner = name ? read_as(member, &array) : H5I_INVALID_HID;
        hid_t type = inner >= 0 ? H5Tcreate(H5T_COMPOUND, H5Tget_size(inner)) : H5I_INVALID_HID;
        H5Tinsert(type, name, 0, inner);
        snprintf(array.name, sizeof array.name, "%s", name ? name : "");
        add(file, array, dataset, type);
        hdf5_release(inner);
        hdf5_release(member);
        H5free_memory(name);
    }
}

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    struct hdf5_arrays *file = context;
    struct array array = {0};
    hdf5_unescape(name, array.name);
    hid_t dataset = link->type <= H5L_TYPE_SOFT ? H5Dopen2(group, name, H5P_DEFAULT) : -1;
    hid_t space = H5Dget_space(dataset);
    hid_t stored = H5Dget_type(dataset);
    hsize_t extent[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    array.rows = extent[0];
    bool has_rows = add_axes(&array, extent + 1, rank - 1);
    hid_t type = has_rows ? read_as(stored, &array) : H5I_INVALID_HID;
    if (has_rows && type < 0 && H5Tget_class(stored) == H5T_COMPOUND) {
        add_members(file, &array, dataset, stored);
    } else {
        add(file, array, dataset, type);
    }
    hdf5_release(stored);
    hdf5_release(space);
    hdf5_release(dataset);
    return file->is_full;
}

static bool list(struct hdf5_arrays *file, const char *path, const char *group,
                 struct error *error) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_cache(access, 0, CACHE_SLOTS, CACHE_BYTES, 1);
    file->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    bool listed = (file->file >= 0 || hdf5_fail(error, "HDF5 cannot open it")) &&
                  (H5Literate_by_name(file->file, group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_link,
                                      file, H5P_DEFAULT) >= 0 ||
                   hdf5_fail(error, "HDF5 cannot list the group"));
    hdf5_release(access);
    return listed && (!file->is_full || FAIL(error, PHASM_ERROR_FORMAT,
                                             "it is over the limit of %d datasets", MOST_ARRAYS));
}

struct arrays *hdf5_open(const char *path, const char *group, struct error *error) {
    hdf5_start();
    struct hdf5_arrays *file = calloc(1, sizeof *file);
    if (!file) {
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    file->arrays = (struct arrays){.chunk_rows = SIZE_MAX, .load = load, .close = release};
    if (!list(file, path, group, error)) {
        release(&file->arrays);
        return NULL;
    }
    return &file->arrays;
}
