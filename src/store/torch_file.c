/* The marks of the files that PyTorch writes, and of those that get mistaken for them. */
#include "store/torch_file.h"

#include "store/zip.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT_LINE "torch.jit.script(model.eval()).save(\"model.pt\")"
#define EXPORT "in Python, export the model with " EXPORT_LINE
#define LOAD_AND_EXPORT(loading) "in Python, " loading ", and export the model with " EXPORT_LINE

#define STARTS_WITH(span, text) starts_with(span, text, sizeof(text) - 1)

enum {
    SAFETENSORS_HEADER = 8, /* where its JSON starts, after the length */
    MOST_CONVENTION_BYTES = 400
};

static bool starts_with(struct span span, const char *text, size_t length) {
    return span.length >= length && memcmp(span.start, text, length) == 0;
}

static bool contains(struct span span, const char *text) {
    return memmem(span.start, span.length, text, strlen(text)) != NULL;
}

static struct span opening(const char *bytes, size_t size) {
    return (struct span){bytes, size < TORCH_FILE_SNIFF_BYTES ? size : TORCH_FILE_SNIFF_BYTES};
}

static bool is_text(struct span start) {
    for (size_t i = 0; i < start.length; i++) {
        unsigned char byte = (unsigned char)start.start[i];
        if (byte < ' ' && (byte < '\t' || byte > '\r')) {
            return false;
        }
    }
    return true;
}

static bool is_safetensors(struct span start) {
    return start.length > SAFETENSORS_HEADER && start.start[SAFETENSORS_HEADER] == '{' &&
           start.start[SAFETENSORS_HEADER - 1] == '\0';
}

/* A protocol buffer whose first field is a small version number, and whose next is text or a graph.
 */
static bool is_onnx(struct span start) {
    return start.length > 2 && start.start[0] == '\x08' && (unsigned char)start.start[1] < ' ' &&
           (start.start[2] == '\x12' || start.start[2] == '\x3a');
}

static bool is_pickle(struct span start) {
    return start.length > 1 && start.start[0] == '\x80' && start.start[1] >= 2 &&
           start.start[1] <= 5;
}

/* Null for a file that bears no mark of a model. */
static const char *describe_other_model(struct span start) {
    if (STARTS_WITH(start, "version https://git-lfs")) {
        return "is a Git LFS pointer, not the model itself; fetch that with `git lfs pull`";
    }
    if (STARTS_WITH(start, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")) {
        return "is in the legacy format of torch.save, which only Python can "
               "read; " LOAD_AND_EXPORT("read it with torch.load");
    }
    if (is_pickle(start)) {
        return "is a Python pickle, which only Python can read; " EXPORT;
    }
    if (is_safetensors(start) && contains(start, "\"phasm-model\"")) {
        return "is a phasm model file, not a PyTorch one; it belongs in the surrogate's folder "
               "of models, and `phasm export NAME --torchscript` makes TorchScript of it";
    }
    if (is_safetensors(start)) {
        return "is a safetensors file, which holds weights but no code; " LOAD_AND_EXPORT(
            "call model.load_state_dict(safetensors.torch.load_file(path))");
    }
    if (is_onnx(start)) {
        return "is an ONNX model, which libtorch cannot run; " EXPORT;
    }
    if (is_text(start) && (contains(start, "import torch") || contains(start, "from torch"))) {
        return "is Python source, not an exported model; " EXPORT;
    }
    return NULL;
}

static const char *describe_other_file(struct span start) {
    const char *model = describe_other_model(start);
    return model               ? model
           : start.length == 0 ? "is empty; " EXPORT
           : is_text(start)    ? "is text, not an exported model; " EXPORT
                               : "is neither TorchScript nor an AOTInductor package; " EXPORT;
}

/* What torch.save wrote. A module pickles its table of submodules, wherever its class is from. */
static const char *describe_saved(struct span pickle) {
    if (STARTS_WITH(pickle, "\x80\x02"
                            "ctorch._utils\n")) {
        return "is a saved tensor, not a model; " EXPORT;
    }
    if (contains(pickle, "_forward_hooks") && contains(pickle, "_modules")) {
        return "is a pickled module from torch.save(model), which needs its Python "
               "class; " LOAD_AND_EXPORT("call model = torch.load(path, weights_only=False)");
    }
    return "is a state_dict or a checkpoint, which holds weights but no code; " LOAD_AND_EXPORT(
        "give the weights to model.load_state_dict");
}

static const char *describe_other_archive(const struct zip *zip) {
    if (zip_find(zip, "models/*.json") || zip_find(zip, "serialized_exported_program.json")) {
        return "is from torch.export.save, which only Python can run; in Python, compile it with "
               "torch._inductor.aoti_compile_and_package(torch.export.load(path), "
               "package_path=\"model.pt2\")";
    }
    if (zip_find(zip, TORCH_PACKAGE_FOLDER "*")) {
        return "is an AOTInductor package without compiled code; make it again without the option "
               "aot_inductor.package_cpp_only";
    }
    const struct zip_entry *pickle = zip_find(zip, "data.pkl");
    return pickle ? describe_saved(pickle->data)
                  : "is a zip archive, but holds no PyTorch model; " EXPORT;
}

static bool read_convention(const struct zip *zip, phasm_convention *convention,
                            struct error *error) {
    const struct zip_entry *entry = zip_find(zip, "extra/" TORCH_FILE_CONVENTION);
    char words[MOST_CONVENTION_BYTES + 1] = "";
    if (entry && (entry->compressed || entry->data.length > MOST_CONVENTION_BYTES)) {
        return FAIL(error, PHASM_ERROR_FORMAT,
                    "has an extra file " TORCH_FILE_CONVENTION " that is compressed or too long; "
                    "give torch.jit.save a few words for it");
    }
    if (entry) {
        memcpy(words, entry->data.start, entry->data.length);
    }
    return convention_parse(words, convention, error) ||
           FAIL_WITHIN(error, "has a wrong extra file " TORCH_FILE_CONVENTION ": ");
}

static bool identify_archive(const struct zip *zip, struct torch_file *file, struct error *error) {
    if (zip_find(zip, TORCH_PACKAGE_FOLDER "*.so")) {
        file->kind = TORCH_PACKAGE;
    } else if (!zip_find(zip, "constants.pkl") || !zip_find(zip, "data.pkl")) {
        return FAIL(error, PHASM_ERROR_FORMAT, "%s", describe_other_archive(zip));
    }
    return zip_verify(zip, error) && read_convention(zip, &file->convention, error);
}

bool torch_file_is_likely(const char *start, size_t size) {
    struct span span = opening(start, size);
    /* NumPy's archives are zips too, and name their first entry in these bytes. */
    return STARTS_WITH(span, ZIP_MAGIC) ? !contains(span, ".npy")
                                        : describe_other_model(span) != NULL;
}

bool torch_file_identify(const char *bytes, size_t size, struct torch_file *file,
                         struct error *error) {
    *file = (struct torch_file){.bytes = bytes, .size = size, .kind = TORCH_SCRIPT};
    struct span start = opening(bytes, size);
    if (!STARTS_WITH(start, ZIP_MAGIC)) {
        return FAIL(error, PHASM_ERROR_FORMAT, "%s", describe_other_file(start));
    }
    struct zip zip;
    bool known = zip_read(bytes, size, &zip, error) && identify_archive(&zip, file, error);
    free(zip.entries);
    return known;
}
