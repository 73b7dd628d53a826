/* Tells what a file from PyTorch is by its contents, without libtorch and without running it. */
#ifndef PHASM_STORE_TORCH_FILE_H
#define PHASM_STORE_TORCH_FILE_H

#include "base/convention.h"

/* Among a TorchScript file's extra files: the words of its calling convention. */
#define TORCH_FILE_CONVENTION "phasm.convention"

/* Where an AOTInductor package keeps its compiled models, each in a folder. */
#define TORCH_PACKAGE_FOLDER "data/aotinductor/"

enum torch_kind {
    TORCH_SCRIPT,
    TORCH_PACKAGE, /* from AOTInductor */
};

struct torch_file {
    const char *bytes;
    size_t size;
    enum torch_kind kind;
    phasm_convention convention; /* as far as the file states it */
};

/* Whether the file looks meant as a model, usable or not, rather than as a table of rows. `start`
 * holds its first bytes: at least TORCH_FILE_SNIFF_BYTES, unless it is shorter. */
enum {
    TORCH_FILE_SNIFF_BYTES = 512
};
bool torch_file_is_likely(const char *start, size_t size);

/* `file` points to the bytes. For one that libtorch cannot run, the error says what it is and how
 * to export it properly, and reads on from the file's name: "is a state_dict, ...". */
bool torch_file_identify(const char *bytes, size_t size, struct torch_file *file,
                         struct error *error);

#endif
