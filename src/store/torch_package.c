/* A package tells its inputs only in the C++ source that it carries, whose checks of them are off
 * unless the environment asks for them. So they are read from there. */
#include "store/torch_package.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AGAIN "make it again with torch._inductor.aoti_compile_and_package"
#define UNKNOWN                                                                                    \
    "is an AOTInductor package that does not tell its inputs and outputs; " AGAIN                  \
    " of PyTorch 2.8 or later"
#define FAIL_PACKAGE(error, ...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

/* ---- Inputs --------------------------------------------------------------------------------- */

/* What the source demands of one input. 0 stands for nothing. */
struct demands {
    int doubles; /* a choice */
    size_t rank;
    size_t least;
    size_t most;
    size_t shape[PHASM_BACKEND_MAX_RANK];
    size_t strides[PHASM_BACKEND_MAX_RANK];
};

/* What follows the phrase in the text, or null. */
static char *after(char *text, const char *phrase) {
    char *found = text ? strstr(text, phrase) : NULL;
    return found ? found + strlen(phrase) : NULL;
}

/* Such as `if (3 != arg_size[1]) {`, `if (arg_size[0] < 2) {` or `if (1 != arg_stride[1]) {`. */
static bool read_demand(char *line, struct demands *demands) {
    char *test = after(line, "if (");
    char *size = after(test, "_size[");
    char *index = size ? size : after(test, "_stride[");
    if (!index) {
        return true;
    }
    size_t axis = strtoul(index, &index, 10);
    if (axis >= PHASM_BACKEND_MAX_RANK) {
        return false;
    }
    demands->rank = axis < demands->rank ? demands->rank : axis + 1;
    if (strstr(test, " != ")) {
        (size ? demands->shape : demands->strides)[axis] = strtoul(test, NULL, 10);
    } else if (axis == 0 && after(index, "] < ")) {
        demands->least = strtoul(after(index, "] < "), NULL, 10);
    } else if (axis == 0 && after(index, "] > ")) {
        demands->most = strtoul(after(index, "] > "), NULL, 10);
    }
    return true;
}

static bool read_demands(char *function, struct demands *demands) {
    char *type = after(function, "_expected_dtype = aoti_torch_dtype_");
    if (!type) {
        return false;
    }
    demands->doubles = text_starts_with(type, "float64(")   ? PHASM_CHOICE_YES
                       : text_starts_with(type, "float32(") ? PHASM_CHOICE_NO
                                                            : PHASM_CHOICE_OPEN;
    bool known = true;
    char *rest = NULL;
    for (char *line = strtok_r(type, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        known &= read_demand(line, demands);
    }
    return known;
}

static bool check_demands(const struct demands *demands, struct error *error) {
    size_t stride = 1;
    for (size_t axis = demands->rank; axis-- > 0; stride *= demands->shape[axis]) {
        if (axis > 0 && demands->shape[axis] == 0) {
            return FAIL_PACKAGE(error, "has a dynamic axis other than the batch; give "
                                       "torch.export.export a Dim for axis 0 alone");
        }
        if (demands->shape[axis] != 1 && demands->strides[axis] != stride) {
            return FAIL_PACKAGE(error, "was compiled for inputs that are not contiguous; call "
                                       ".contiguous() on the examples for torch.export.export");
        }
    }
    return true;
}

static bool add_input(char *function, phasm_backend_package *facts, struct error *error) {
    struct demands demands = {0};
    if (!read_demands(function, &demands)) {
        return FAIL_PACKAGE(error, UNKNOWN);
    }
    if (!demands.doubles || (facts->doubles && facts->doubles != demands.doubles)) {
        return FAIL_PACKAGE(error, "takes inputs that are not all float32 or all float64; let the "
                                   "model convert them itself");
    }
    facts->doubles = demands.doubles;
    phasm_backend_argument *input = &facts->inputs[facts->input_count++];
    input->rank = demands.rank;
    memcpy(input->shape, demands.shape, sizeof input->shape);
    size_t least = demands.shape[0] ? demands.shape[0] : demands.least;
    size_t most = demands.shape[0] ? demands.shape[0] : demands.most;
    facts->least_rows = least > facts->least_rows ? least : facts->least_rows;
    facts->most_rows = most > 0 && most < facts->most_rows ? most : facts->most_rows;
    return check_demands(&demands, error);
}

/* Cuts the source into pieces. */
static bool read_inputs(char *source, size_t count, phasm_backend_package *facts,
                        struct error *error) {
    facts->least_rows = 1;
    facts->most_rows = SIZE_MAX;
    if (!(facts->inputs = calloc(count + 1, sizeof *facts->inputs))) {
        return FAIL_MEMORY(error);
    }
    for (char *function; (function = after(source, "static void check_input_"));) {
        source = after(function, "\n}");
        if (!source || facts->input_count == count) {
            return FAIL_PACKAGE(error, UNKNOWN);
        }
        source[-1] = '\0';
        if (!add_input(function, facts, error)) {
            return false;
        }
    }
    return facts->input_count == count ||
           FAIL_PACKAGE(error, "takes something other than tensors; make forward take only those");
}

/* ---- The trees of arguments and results ----------------------------------------------------- */

static const char *string_at(const cJSON *object, const char *key) {
    const char *string = json_text_of(json_find(object, key));
    return string ? string : "";
}

static cJSON *parse_tree(char *source, const char *opening, struct error *error) {
    char *start = after(source, opening);
    char *end = start ? strstr(start, ")\";") : NULL;
    return end ? json_parse(start, (size_t)(end - start), error) : NULL;
}

/* It follows the number of its format. */
static const cJSON *tree_in(const cJSON *document) {
    return json_count(document) > 1 ? document->child->next : NULL;
}

/* Adds up the leaves. False if the tree gives any of them a name. */
static bool count_leaves(const cJSON *tree, size_t *count) {
    const char *type = string_at(tree, "type");
    const cJSON *children = json_find(tree, "children_spec");
    bool ordered = json_count(children) == 0 || !strcmp(type, "builtins.tuple") ||
                   !strcmp(type, "builtins.list");
    *count += *type == '\0';
    for (const cJSON *child = children ? children->child : NULL; child; child = child->next) {
        ordered &= count_leaves(child, count);
    }
    return ordered;
}

static bool read_keys(const cJSON *tree, struct torch_package *package, struct error *error) {
    phasm_backend_package *facts = &package->facts;
    if (count_leaves(tree, &facts->result_count)) {
        return true;
    }
    const char *context = string_at(tree, "context");
    package->keys = json_parse(context, strlen(context), error);
    if (!json_is(package->keys, cJSON_Array) || json_count(package->keys) != facts->result_count) {
        return FAIL_PACKAGE(error, "gives results whose names it does not tell; return a tensor, "
                                   "or a plain tuple, list or dict of tensors");
    }
    if (!(facts->keys = calloc(facts->result_count + 1, sizeof *facts->keys))) {
        return FAIL_MEMORY(error);
    }
    const char **next = facts->keys;
    for (const cJSON *key = package->keys->child; key; key = key->next) {
        *next++ = json_is(key, cJSON_String) ? key->valuestring : "";
    }
    return true;
}

static bool holds_weights(char *source) {
    char *flag = after(after(source, ": AOTInductorModelBase("), "std::move(cubin_dir),");
    return !flag || flag[strspn(flag, " \n")] != 'f';
}

static bool read_source(char *source, struct torch_package *package, struct error *error) {
    cJSON *arguments = parse_tree(source, "in_spec_ = R\"(", error);
    cJSON *results = parse_tree(source, "out_spec_ = R\"(", error);
    size_t count = 0;
    bool read =
        ((tree_in(arguments) && tree_in(results)) || FAIL_PACKAGE(error, UNKNOWN)) &&
        (count_leaves(tree_in(arguments), &count) ||
         FAIL_PACKAGE(error, "takes inputs by keyword or in a dict; give torch.export.export "
                             "them as a tuple of tensors")) &&
        ((holds_weights(source) && !zip_find(&package->zip, "*.blob")) ||
         FAIL_PACKAGE(error, "keeps its weights apart from its code; " AGAIN
                             ", without the options aot_inductor.package_constants_*")) &&
        read_keys(tree_in(results), package, error) &&
        read_inputs(source, count, &package->facts, error);
    json_free(arguments);
    json_free(results);
    return read;
}

/* ---- The archive ---------------------------------------------------------------------------- */

static bool runs_here(const char *instructions) {
#ifdef __x86_64__
    return (!strstr(instructions, "AVX512") || __builtin_cpu_supports("avx512f")) &&
           (!strstr(instructions, "AVX2") || __builtin_cpu_supports("avx2"));
#else
    return !strstr(instructions, "AVX");
#endif
}

static bool read_metadata(struct torch_package *package, struct error *error) {
    const struct zip_entry *entry = zip_find(&package->zip, TORCH_PACKAGE_FOLDER "*_metadata.json");
    package->metadata = entry ? json_parse(entry->data.start, entry->data.length, error) : NULL;
    package->facts.device_type = string_at(package->metadata, "AOTI_DEVICE_KEY");
    if (!*package->facts.device_type) {
        return FAIL_PACKAGE(error, UNKNOWN);
    }
    return strcmp(package->facts.device_type, "cpu") != 0 ||
           runs_here(string_at(package->metadata, "AOTI_CPU_ISA")) ||
           FAIL_PACKAGE(error, "was compiled for vector instructions that this CPU lacks; " AGAIN
                               " on this kind of machine");
}

static bool find_library(struct torch_package *package, struct error *error) {
    const struct zip *zip = &package->zip;
    size_t libraries = 0;
    for (const struct zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        if (entry->compressed && zip_matches(entry, TORCH_PACKAGE_FOLDER "*")) {
            return FAIL_PACKAGE(error, "has been compressed since it was made; " AGAIN);
        }
        if (zip_matches(entry, TORCH_PACKAGE_FOLDER "*.so")) {
            package->library = entry;
            libraries++;
        }
    }
    return libraries == 1 ||
           FAIL_PACKAGE(error, "holds %zu models; " AGAIN ", which packs one", libraries);
}

bool torch_package_read(const struct torch_file *file, struct torch_package *package,
                        struct error *error) {
    *package = (struct torch_package){0};
    if (!zip_read(file->bytes, file->size, &package->zip, error) || !find_library(package, error) ||
        !read_metadata(package, error)) {
        return false;
    }
    const struct zip_entry *entry = zip_find(&package->zip, TORCH_PACKAGE_FOLDER "*.wrapper.cpp");
    if (!entry) {
        return FAIL_PACKAGE(error, UNKNOWN);
    }
    char *source = strndup(entry->data.start, entry->data.length);
    bool read = (source || FAIL_MEMORY(error)) && read_source(source, package, error);
    free(source);
    return read;
}

/* Only the last part of an entry's name counts, so that none can lead out of the folder. False for
 * an entry that loading does not need. */
static bool path_of(const struct torch_package *package, const struct zip_entry *entry,
                    char path[PATH_MAX]) {
    if (!zip_matches(entry, TORCH_PACKAGE_FOLDER "*") || zip_matches(entry, "*.cpp") ||
        zip_matches(entry, "*/")) {
        return false;
    }
    const char *name = (const char *)memrchr(entry->name.start, '/', entry->name.length) + 1;
    return snprintf(path, PATH_MAX, "%s/%.*s", package->facts.folder,
                    (int)(entry->name.start + entry->name.length - name), name) < PATH_MAX;
}

static bool write_entries(struct torch_package *package, struct error *error) {
    const struct zip *zip = &package->zip;
    for (const struct zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        char path[PATH_MAX];
        if (path_of(package, entry, path)) {
            if (!file_replace(path, entry->data.start, entry->data.length, error)) {
                return false;
            }
            package->facts.library =
                entry == package->library ? strdup(path) : package->facts.library;
        }
    }
    return package->facts.library || FAIL_MEMORY(error);
}

bool torch_package_unpack(struct torch_package *package, struct error *error) {
    const char *parent = environment_value("TMPDIR");
    char *folder = text_format("%s/phasm-XXXXXX", parent ? parent : "/tmp");
    if (!(folder || FAIL_MEMORY(error)) ||
        !(mkdtemp(folder) || FAIL_ERRNO(error, "cannot make %s", folder))) {
        free(folder);
    } else {
        package->facts.folder = folder;
    }
    return (package->facts.folder && write_entries(package, error)) ||
           FAIL_WITHIN(error, "needs room in TMPDIR to be unpacked: ");
}

void torch_package_release(struct torch_package *package) {
    for (size_t i = 0; package->facts.folder && i < package->zip.count; i++) {
        char path[PATH_MAX];
        if (path_of(package, &package->zip.entries[i], path)) {
            unlink(path);
        }
    }
    if (package->facts.folder) {
        rmdir(package->facts.folder);
    }
    free(package->facts.folder);
    free(package->facts.library);
    free(package->facts.inputs);
    free(package->facts.keys);
    free(package->zip.entries);
    json_free(package->metadata);
    json_free(package->keys);
    *package = (struct torch_package){0};
}
