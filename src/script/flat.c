/* Writes a model's network and guard, and joins them to its codec. */
#include "script/flat.h"

#include "base/network.h"
#include "optics/codec_values.h"
#include "script/body.h"
#include "script/columns.h"

static void write_logs(const struct writer *writer, enum side side, const char *matrix) {
    size_t count = codec_value_count(writer->codec, side);
    const double *thresholds = writer->codec->sides[side].statistics[LOG];
    struct step logs = {0};
    for (size_t i = 0; i < count; i++) {
        if (thresholds[i] > 0) {
            step_add(&logs, i, thresholds[i], 0);
        }
    }
    script_step(writer->script, &logs, matrix, count,
                side == SIDE_IN ? "self.compress(s, a)" : "self.decompress(s, a)");
}

static void write_scaling(struct script *script, const struct codec *codec, enum side side,
                          const char *matrix) {
    size_t count = codec_value_count(codec, side);
    struct codec_scaling scaling = codec_scaling(codec, side);
    struct step step = {0};
    for (size_t i = 0; i < count; i++) {
        double scale = scaling.scales[i];
        step_add(&step, i, side == SIDE_IN && scale > 0 ? 1 / scale : scale, scaling.centers[i]);
    }
    script_step(script, &step, matrix, count, side == SIDE_IN ? "(s - b) * a" : "s * a + b");
}

/* The features after the values say that the buffers are apart. */
static void write_features(const struct writer *writer) {
    const struct codec *codec = writer->codec;
    struct script *script = writer->script;
    SCRIPT_LINE(script, "h = values");
    write_logs(writer, SIDE_IN, "h");
    write_scaling(script, codec, SIDE_IN, "h");
    write_masking(script, &writer->sides[SIDE_IN], "h");
    if (codec->aliasing_count > 1) {
        struct list apart = {0};
        for (size_t i = 0; i < codec->aliasing_count; i++) {
            list_add(&apart, codec->aliasing[i] == 0);
        }
        script_numbers(script, "apart", &apart);
        SCRIPT_LINE(script, "h = torch.cat([h, apart.expand([h.size(0), %zu])], 1)",
                    codec->aliasing_count);
    }
}

/* Sets `score`, and h to the network's answer. Beside a module, it serves only the guard. */
static void write_network(const struct writer *writer, const struct model *model, bool answers) {
    struct script *script = writer->script;
    const phasm_layer *last = &model->network->layers[model->network->layer_count - 1];
    write_features(writer);
    for (const phasm_layer *layer = model->network->layers; layer <= last; layer++) {
        if (layer == last && model->guard.layer) {
            script_layer(script, model->guard.layer, PHASM_FLOAT, false);
            SCRIPT_LINE(script, "s = torch.linear(h.type_as(weight), weight.tril(), bias)");
            SCRIPT_LINE(script, "score = (s * s).sum(1).double()");
        }
        if (layer < last || answers) {
            script_layer(script, layer, PHASM_FLOAT, answers);
            SCRIPT_LINE(script, "h = torch.linear(h.type_as(weight), weight, bias)");
        }
        if (layer->activation != PHASM_LINEAR) {
            SCRIPT_LINE(script, "h = torch.%s(h)", activation_names[layer->activation]);
        }
    }
    if (answers) {
        SCRIPT_LINE(script, "values = h.double()");
        write_scaling(script, writer->codec, SIDE_OUT, "values");
        write_logs(writer, SIDE_OUT, "values");
    }
}

static bool has_doubts(const struct model *model, const struct module *running) {
    return running && module_convention(running)->uncertainty == PHASM_CHOICE_YES &&
           model->module.doubt_scale > 0;
}

/* On a device, a refused row must not reach the module, where a bad index would end the context. */
static void write_module(const struct writer *writer, const struct model *model,
                         enum flat_use use) {
    struct script *script = writer->script;
    if (use == FLAT_FOR_DEVICE) {
        struct list probe = {0};
        for (size_t i = 0; i < codec_value_count(writer->codec, SIDE_IN); i++) {
            list_add(&probe, model->module.probes[i]);
        }
        script_numbers(script, "probe", &probe);
        SCRIPT_LINE(script, "values = torch.where((fault == 0).unsqueeze(1), values, probe)");
    }
    SCRIPT_LINE(script, "results = self.through_body(values).double()");
    SCRIPT_LINE(script, "values = results[:, :%zu]", codec_value_count(writer->codec, SIDE_OUT));
}

/* As `evaluate` has it: the guard has a veto, and the module's own uncertainty is the score. */
static void write_own_score(const struct writer *writer, const struct model *model) {
    struct script *script = writer->script;
    struct list scale = {0};
    list_add(&scale, model->module.doubt_scale);
    script_numbers(script, "scale", &scale);
    SCRIPT_LINE(script, "s = scale * self.doubt(x, y, present, results[:, %zu:])",
                codec_value_count(writer->codec, SIDE_OUT));
    SCRIPT_LINE(script, "score = s.masked_fill(~(score <= 1), float('inf'))");
}

static void write_opening(const struct writer *writer) {
    struct script *script = writer->script;
    size_t inputs = writer->sides[SIDE_IN].count;
    struct list witness = {0};
    list_add(&witness, 1);
    script_method(script, "answer(self, given)");
    SCRIPT_LINE(script,
                "assert given.is_floating_point() and given.dim() > 0 and given.size(-1) == %zu, "
                "'give a float32 or float64 tensor of shape (n, %zu) or (%zu)'",
                inputs, inputs, inputs);
    script_numbers(script, "witness", &witness);
    SCRIPT_LINE(script, "assert witness.element_size() == 8, 'the scaling must stay float64, so do "
                        "not call .float() or .half() on this module'");
    SCRIPT_LINE(script,
                "x, values, present, fault = self.encode(given.reshape([-1, %zu]).double())",
                inputs);
    SCRIPT_LINE(script, "score = x.new_zeros([x.size(0)])");
}

static void write_answer(const struct writer *writer, const struct model *model,
                         const struct module *running, enum flat_use use) {
    struct script *script = writer->script;
    write_opening(writer);
    if (model->network) {
        write_network(writer, model, !running);
    }
    if (running) {
        write_module(writer, model, use);
    }
    SCRIPT_LINE(script, "y, present, fault = self.decode(x, values, fault)");
    if (has_doubts(model, running)) {
        write_own_score(writer, model);
    }
    SCRIPT_LINE(script, "y = y.type_as(given)");
    write_check(script, "torch.isfinite(y)", FAULT_OUTPUT_UNFIT);
    SCRIPT_LINE(script, "score = score.masked_fill((fault != 0) | score.isnan(), float('inf'))");
    if (!model->guard.kept) {
        SCRIPT_LINE(script, "score = score + float('inf')");
    }
    SCRIPT_LINE(script, "fault = self.note(fault, (score > 1).unsqueeze(1), %d)", FAULT_UNCERTAIN);
    SCRIPT_LINE(script, "return y, score, fault");
}

static void write_entries(const struct writer *writer, enum flat_use use) {
    struct script *script = writer->script;
    if (use == FLAT_FOR_DEVICE) {
        script->method = "fill";
        script_method(script, "fill(self, x, y, faults)");
        SCRIPT_LINE(script, "answers, score, fault = self.answer(x)");
        SCRIPT_LINE(script, "y.copy_(torch.where((fault == 0).unsqueeze(1), answers, y))");
        SCRIPT_LINE(script, "faults.copy_(fault.unsqueeze(1))");
        SCRIPT_LINE(script, "return torch.bincount(fault, None, %d).unsqueeze(0)", FAULT_END);
        return;
    }
    script->method = "forward";
    script_method(script, "forward(self, x)");
    SCRIPT_LINE(script, "return self.answer(x)[0].reshape(x.size()[:-1] + [%zu])",
                writer->sides[SIDE_OUT].count);
    script_method(script, "score(self, x)");
    SCRIPT_LINE(script, "return self.answer(x)[1].type_as(x).reshape(x.size()[:-1])");
}

bool flat_write(struct script *script, const struct model *model, const struct module *running,
                enum flat_use use, struct error *error) {
    if (running && !body_check_kind(&model->module.file, error)) {
        return FAIL_WITHIN(error, "%s ", model->module.origin.name);
    }
    struct writer writer;
    bool open = writer_open(&writer, script, model->codec, error);
    if (open) {
        write_helpers(script);
        write_solver(&writer);
        write_encode(&writer);
        write_decode(&writer);
        if (running) {
            body_write(script, &model->module.file, running);
        }
        if (has_doubts(model, running)) {
            write_doubt(&writer);
        }
        write_answer(&writer, model, running, use);
        write_entries(&writer, use);
    }
    writer_release(&writer);
    return open;
}
