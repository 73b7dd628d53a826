/* Bindings, rows and models for the tests of the store and of training. A failure fails the test.
 */
#ifndef PHASM_TESTS_STORE_FIXTURE_H
#define PHASM_TESTS_STORE_FIXTURE_H

#include "base/text.h"
#include "store/captures.h"
#include "store/current.h"
#include "support/assertions.h"
#include "support/sandbox.h"

#include <stdlib.h>

/* Fails with the error's text unless `done`. */
static inline void check_done(bool done, const struct error *error) {
    if (!done) {
        fail_msg("%s", error->text);
        abort();
    }
}

/* Declares a local, as an array if `count` is not 0. */
phasm_variable *add_local(phasm_builder *builder, phasm_type type, const char *name, size_t count,
                          phasm_direction direction);
struct binding *finish(phasm_builder *builder);

/* The surrogate "plane": doubles x and y in, and z out. `y_count` makes y an array. */
struct binding *plane_binding(size_t y_count);

struct __attribute__((packed)) plane_row {
    double x;
    double y;
    double z;
    uint32_t aliasing;
};

/* x is the index, and y and z follow from it. */
struct plane_row plane_row(size_t index);

struct shard;

/* Appends plane rows to a shard that is not aliased. */
bool append_plane(struct shard *shard, size_t first, size_t count, struct error *error);

/* Writes plane rows, or rows of binding->row_bytes, as a new shard in the sandbox. */
void capture_plane(const struct binding *binding, size_t first, size_t count);
void capture_rows(const struct binding *binding, const void *rows, size_t count);

struct captures read_captures(const struct binding *binding);

/* Checks that the sandbox holds exactly the plane rows 0 to `count`, in order. */
void assert_plane_rows(const struct binding *binding, size_t count);

/* The path of the `index`th name in a folder of the sandbox. It lasts until the next call. */
const char *entry_path(const char *folder, size_t index);
size_t entry_count(const char *folder);

char *read_bytes(const char *path, size_t *size);
void write_bytes(const char *path, const void *bytes, size_t size);

/* A codec fitted to plane rows, and seeded weights. */
struct plane_model {
    struct binding *binding;
    struct codec *codec;
    phasm_network *network;
    phasm_network *guard; /* null until one is added */
};
struct plane_model plane_model(size_t layers, size_t width, phasm_activation activation);
void plane_model_add_guard(struct plane_model *model);
void plane_model_free(struct plane_model *model);
unsigned save_plane(const char *folder, const struct plane_model *model, const char *report);

phasm_network *seeded_network(const struct codec *codec, size_t layers, size_t width,
                              phasm_activation activation);

/* Runs the native engine, and copies its outputs. */
void run_network(const phasm_network *network, const float *inputs, float *outputs);

/* Replaces the outputs of a row with the model's answer, whatever the guard's score. */
enum fault answer_row(const struct model *model, void *row);
enum fault answer_and_score(const struct model *model, void *row, float *score);

/* Gives an edited model file the checksum of its new contents, if it still has a place for one. */
void reseal(char *bytes, size_t size);

#endif
