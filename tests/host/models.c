/* `host_models OUTPUT SURROGATE...` stores a model for each. It gives 3x - 2y + 1 through a hidden
 * layer, since silu(a) - silu(-a) = a, and its guard refuses x above 0.9. */
#include "binding.h"

#include "support/models.h"

#include <math.h>

enum {
    COPIES = 8, /* so that libtorch has a product to give to its BLAS */
    HIDDEN = 4 * COPIES
};

int main(int argc, char **argv) {
    static const float directions[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    static float first[HIDDEN][2];
    static float last[HIDDEN];
    static float guard[HIDDEN * HIDDEN];
    static float zeros[HIDDEN];
    for (int i = 0; i < HIDDEN; i++) {
        first[i][0] = directions[i % 4][0];
        first[i][1] = directions[i % 4][1];
        last[i] = (3 * first[i][0] - 2 * first[i][1]) / COPIES;
    }
    guard[0] = (1 + expf(-0.9F)) / 0.9F;
    phasm_layer layers[] = {{2, HIDDEN, PHASM_SILU, first[0], zeros},
                            {HIDDEN, 1, PHASM_LINEAR, last, (float[]){1}}};
    for (int i = 2; i < argc; i++) {
        phasm_builder *b = phasm_builder_new(argv[i]);
        bind_function(b, argv[1]);
        store_guarded_test_model(phasm_finish(b), &(phasm_network){2, layers},
                                 &(phasm_layer){HIDDEN, HIDDEN, PHASM_LINEAR, guard, zeros}, 0, 1);
    }
    return 0;
}
