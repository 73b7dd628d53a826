/* Usage: faults_models cell | ERROR
 *
 * Stores under PHASM_DIR an exact model of the cell, or one of the plane that is off by ERROR. */
#include "support/models.h"
#include "faults/subjects.h"

#include <stdlib.h>
#include <string.h>

static void store_cell(void) {
    phasm_surrogate *cell = cell_new();
    phasm_set_mode(cell, PHASM_MODE_CAPTURE);
    for (uint64_t serial = 0; serial < 600; serial++) {
        cell_call(cell, serial);
    }
    store_linear_model(cell);
}

/* Its guard refuses y over 0.99. */
static void store_plane(float error) {
    phasm_layer layers[] = {{2, 2, PHASM_RELU, (float[]){1, 0, 0, 1}, (float[]){0, 0}},
                            {2, 1, PHASM_LINEAR, (float[]){3, -2}, (float[]){1 + error}}};
    phasm_layer guard = {2, 2, PHASM_LINEAR, (float[]){0, 0, 0, 1.01F}, (float[]){0, 0}};
    store_guarded_test_model(plane_new(NULL), &(phasm_network){2, layers}, &guard, 0, 1);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        return 2;
    }
    if (strcmp(argv[1], "cell") == 0) {
        store_cell();
    } else {
        store_plane(strtof(argv[1], NULL));
    }
    return 0;
}
