/* Writes the adapter layers. Each works on values at unit spread, between two fixed scalings. */
#include "learn/adapters.h"

#include "base/network.h"
#include "base/random.h"
#include "optics/codec_values.h"

#include <math.h>

/* A float resolves a value that lies this many spreads from zero to 0.01% of its spread. */
#define FARTHEST_FOR_FLOATS 1e3

static size_t width_of(const struct adapters *adapters, enum side side) {
    return codec_value_count(adapters->request->codec, side);
}

static bool is_bare(const struct adapters *adapters) {
    return adapters->entrance == ENTRANCE_NONE && !adapters->has_exit;
}

/* Only a model of floats can be lowered, so doubles are for where floats would not do. */
static bool needs_doubles(const struct adapters *adapters) {
    bool needed = module_convention(adapters->body)->doubles == PHASM_CHOICE_YES;
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        struct codec_scaling scaling = codec_scaling(adapters->request->codec, side);
        for (size_t i = 0; i < width_of(adapters, side); i++) {
            double center = scaling.centers[i];
            needed |= scaling.scales[i] > 0 ? fabs(center) > FARTHEST_FOR_FLOATS * scaling.scales[i]
                                            : side == SIDE_OUT && (double)(float)center != center;
        }
    }
    return needed;
}

phasm_convention adapters_convention(const struct adapters *adapters) {
    const phasm_convention *own = module_convention(adapters->body);
    return is_bare(adapters)
               ? *own
               : (phasm_convention){.layout = PHASM_LAYOUT_FLAT,
                                    .batched = PHASM_CHOICE_YES,
                                    .doubles = needs_doubles(adapters) ? PHASM_CHOICE_YES
                                                                       : PHASM_CHOICE_NO,
                                    .uncertainty = PHASM_CHOICE_NO,
                                    .raw = own->raw};
}

/* Columns past the first `known` are taken to be at unit spread. */
struct scaling {
    struct codec_scaling of;
    size_t known;
    size_t width;
    double flat_scale; /* stands in for the scale of a constant */
    bool as_floats;
};

static struct scaling scaling_of(const struct adapters *adapters, enum side side, bool as_floats) {
    size_t width = width_of(adapters, side);
    return (struct scaling){codec_scaling(adapters->request->codec, side), width, width,
                            side == SIDE_IN ? 1 : 0, as_floats};
}

static void write_scaling(struct script *script, struct scaling scaling, bool to_unit) {
    struct step step = {.as_floats = scaling.as_floats};
    for (size_t i = 0; i < scaling.width; i++) {
        double scale = i < scaling.known ? scaling.of.scales[i] : 1;
        scale = scale > 0 ? scale : scaling.flat_scale;
        step_add(&step, i, to_unit && scale > 0 ? 1 / scale : scale,
                 i < scaling.known ? scaling.of.centers[i] : 0);
    }
    script_step(script, &step, "x", scaling.width, to_unit ? "(s - b) * a" : "s * a + b");
}

/* It starts as random mixtures, or else hands on its first `kept` inputs. */
static void write_layer(struct script *script, const size_t *widths, size_t kept, uint64_t *random,
                        bool as_floats) {
    phasm_network *network = network_new(widths, 1, PHASM_LINEAR);
    script->failed |= !network;
    if (!network) {
        return;
    }
    const phasm_layer *layer = network->layers;
    double bound = sqrt(3 / (double)layer->inputs);
    for (size_t i = 0; i < layer->inputs * layer->outputs; i++) {
        size_t row = i / layer->inputs;
        layer->weights[i] = random ? (float)random_uniform(random, -bound, bound)
                                   : (float)(row < kept && row == i % layer->inputs);
    }
    script_layer(script, layer, as_floats ? PHASM_FLOAT : PHASM_DOUBLE, true);
    SCRIPT_LINE(script, "x = torch.linear(x, weight, bias)");
    network_free(network);
}

static void write_entrance(struct script *script, const struct adapters *adapters, bool as_floats) {
    struct scaling scaling = scaling_of(adapters, SIDE_IN, as_floats);
    size_t widths[] = {scaling.width, module_width(adapters->body, SIDE_IN)};
    uint64_t random = random_mix(adapters->seed);
    write_scaling(script, scaling, true);
    write_layer(script, widths, widths[0], adapters->entrance == ENTRANCE_MIXED ? &random : NULL,
                as_floats);
    if (adapters->entrance == ENTRANCE_IN_PLACE) {
        scaling.width = widths[1];
        write_scaling(script, scaling, false);
    }
}

/* Where the body gives another count of values, nothing says which is which, so it starts at 0. */
static void write_exit(struct script *script, const struct adapters *adapters, bool as_floats) {
    size_t widths[] = {module_width(adapters->body, SIDE_OUT), width_of(adapters, SIDE_OUT)};
    struct scaling own = {
        {adapters->centers, adapters->scales}, widths[0], widths[0], 1, as_floats};
    write_scaling(script, own, true);
    write_layer(script, widths, widths[0] == widths[1] ? widths[0] : 0, NULL, as_floats);
    write_scaling(script, scaling_of(adapters, SIDE_OUT, as_floats), false);
}

/* Writes forward, and begins the script's method by calling it on the rows' values. */
static void write_methods(struct script *script, const struct adapters *adapters, bool with_exit) {
    body_write(script, adapters->request->file, adapters->body);
    bool as_floats = !needs_doubles(adapters);
    const char *cast = as_floats ? "float" : "double";
    script_method(script, "forward(self, values)");
    SCRIPT_LINE(script, "x = values.%s()", cast);
    if (adapters->entrance != ENTRANCE_NONE) {
        write_entrance(script, adapters, as_floats);
    }
    SCRIPT_LINE(script, "x = self.through_body(x).narrow(1, 0, %zu).%s()",
                module_width(adapters->body, SIDE_OUT), cast);
    if (with_exit) {
        write_exit(script, adapters, as_floats);
    }
    SCRIPT_LINE(script, "return x");
    script->method = "scaled";
    script_method(script, "scaled(self, features)");
    SCRIPT_LINE(script, "x = features.narrow(1, 0, %zu).double()", width_of(adapters, SIDE_IN));
    write_scaling(script, scaling_of(adapters, SIDE_IN, false), false);
    SCRIPT_LINE(script, "x = self.forward(x).double()");
}

void adapters_write_probe(struct script *script, const struct adapters *adapters) {
    write_methods(script, adapters, false);
    SCRIPT_LINE(script, "return x");
}

void adapters_write(struct script *script, const struct adapters *adapters) {
    write_methods(script, adapters, adapters->has_exit);
    script->saves_body = is_bare(adapters);
    write_scaling(script, scaling_of(adapters, SIDE_OUT, false), true);
    SCRIPT_LINE(script, "return x.float()");
}
