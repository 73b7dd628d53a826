// The table of C functions that the plugin exports. No exception gets past this file.
#include "dense.hpp"
#include "host.hpp"
#include "module.hpp"
#include "package.hpp"
#include "trainer.hpp"
#include "tuner.hpp"

#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct phasm_backend_model {
    shim::DenseModel dense;
    int threads;
};

struct phasm_backend_module {
    std::unique_ptr<shim::Module> module;
    int threads;
};

struct phasm_backend_script {
    shim::Composed composed;
    int threads;
    std::optional<shim::Tuner> tuner;
};

struct phasm_backend_trainer {
    shim::Trainer trainer;
    int threads;
};

namespace {

// Keeps the first line, since a message of phasm's is one line.
void describe(phasm_backend_error *error, const char *prefix, const char *text) {
    text += std::strspn(text, "\n"); // the compiler of TorchScript starts with one
    const int length = static_cast<int>(std::strcspn(text, "\n"));
    std::snprintf(error->text, sizeof error->text, "%s%.*s", prefix, length, text);
}

// Runs `work` inside a Scope and without autograd. Returns whether it ended normally.
template <typename Scope, typename Work>
bool guarded(int threads, phasm_backend_error *error, const Work &work) noexcept {
    try {
        const Scope scope(threads);
        const c10::InferenceMode inference;
        work();
        return true;
    } catch (const c10::Error &failure) {
        describe(error, "libtorch failed: ", failure.what_without_backtrace());
    } catch (const std::bad_alloc &) {
        describe(error, "", "out of memory");
    } catch (const std::exception &failure) {
        describe(error, "", failure.what());
    } catch (...) {
        describe(error, "", "libtorch failed without saying why");
    }
    return false;
}

phasm_backend_model *model_new(const phasm_network *network, const phasm_layer *guard,
                               const char *device, int threads, phasm_backend_error *error) {
    phasm_backend_model *model = nullptr;
    guarded<shim::ThreadScope>(1, error, [&] {
        model = new phasm_backend_model{{*network, guard, shim::find_device(device)},
                                        std::max(threads, 1)};
    });
    return model;
}

int model_run(const phasm_backend_model *model, const float *inputs, size_t rows, float *outputs,
              float *scores, phasm_backend_error *error) {
    return guarded<shim::ThreadScope>(model->threads, error,
                                      [&] { model->dense.run(inputs, rows, outputs, scores); });
}

void model_free(phasm_backend_model *model) {
    delete model;
}

phasm_backend_module *module_load(const phasm_backend_source *source,
                                  phasm_backend_signature *signature, phasm_backend_error *error) {
    phasm_backend_module *module = nullptr;
    guarded<shim::ThreadScope>(1, error, [&] {
        module = new phasm_backend_module{shim::load_module(*source, *signature),
                                          std::max(source->threads, 1)};
    });
    return module;
}

int module_run(const phasm_backend_module *module, const phasm_backend_call *call,
               phasm_backend_error *error) {
    return guarded<shim::CallScope>(module->threads, error, [&] { module->module->run(*call); });
}

phasm_backend_module *module_cut(const phasm_backend_module *module, size_t layer,
                                 phasm_activation *activation, phasm_backend_error *error) {
    phasm_backend_module *cut = nullptr;
    guarded<shim::ThreadScope>(1, error, [&] {
        cut = new phasm_backend_module{module->module->cut(layer, *activation), module->threads};
    });
    return cut;
}

void module_free(phasm_backend_module *module) {
    delete module;
}

phasm_backend_trainer *trainer_new_shared(const phasm_network *network,
                                          const phasm_backend_training *training,
                                          const phasm_backend_sharing *sharing,
                                          phasm_backend_error *error) {
    const int threads = std::max(training->threads, 1);
    phasm_backend_trainer *trainer = nullptr;
    guarded<shim::TrainingScope>(threads, error, [&] {
        const at::Device device = shim::find_device(training->device);
        trainer = new phasm_backend_trainer{{*network, *training, sharing, device}, threads};
    });
    return trainer;
}

phasm_backend_trainer *trainer_new(const phasm_network *network,
                                   const phasm_backend_training *training,
                                   phasm_backend_error *error) {
    return trainer_new_shared(network, training, nullptr, error);
}

int trainer_step(phasm_backend_trainer *trainer, const phasm_backend_rows *rows,
                 const phasm_backend_step *step, double *loss, phasm_backend_error *error) {
    return guarded<shim::TrainingScope>(trainer->threads, error, [&] {
        *loss = step ? trainer->trainer.step(*rows, *step) : trainer->trainer.measure(*rows);
    });
}

int trainer_read(const phasm_backend_trainer *trainer, phasm_network *network,
                 phasm_backend_error *error) {
    return guarded<shim::ThreadScope>(1, error, [&] { trainer->trainer.read(*network); });
}

void trainer_free(phasm_backend_trainer *trainer) {
    delete trainer;
}

phasm_backend_script *script_new(const phasm_backend_recipe *recipe, phasm_backend_error *error) {
    std::unique_ptr<phasm_backend_script> script;
    const bool made = guarded<shim::ThreadScope>(1, error, [&] {
        script.reset(
            new phasm_backend_script{shim::Composed(*recipe), std::max(recipe->threads, 1), {}});
        if (recipe->weights) {
            script->composed.copy_parameters(recipe->weights->composed);
        }
    });
    return made ? script.release() : nullptr;
}

int script_call(const phasm_backend_script *script, const phasm_backend_invocation *invocation,
                phasm_backend_error *error) {
    return guarded<shim::ThreadScope>(script->threads, error,
                                      [&] { script->composed.call(*invocation); });
}

template <typename Work>
bool with_autograd(const phasm_backend_script *script, phasm_backend_error *error,
                   const Work &work) {
    return guarded<shim::TrainingScope>(script->threads, error, [&] {
        const c10::InferenceMode inference(false);
        work();
    });
}

int script_tune(phasm_backend_script *script, const phasm_backend_tuning *tuning,
                phasm_backend_error *error) {
    return with_autograd(script, error, [&] {
        if (!script->tuner) {
            script->tuner.emplace(script->composed, *tuning);
        }
        script->tuner->restart();
    });
}

int script_step(phasm_backend_script *script, const phasm_backend_rows *rows,
                const phasm_backend_step *step, double *loss, phasm_backend_error *error) {
    return with_autograd(script, error, [&] { *loss = script->tuner.value().step(*rows, step); });
}

int script_keep(phasm_backend_script *script, phasm_backend_error *error) {
    return with_autograd(script, error, [&] { script->tuner.value().keep(); });
}

char *script_save(const phasm_backend_script *script, const char *const *extras, size_t *size,
                  phasm_backend_error *error) {
    char *copy = nullptr;
    guarded<shim::ThreadScope>(1, error, [&] {
        const std::string bytes = script->composed.save(extras);
        copy = static_cast<char *>(std::malloc(bytes.size()));
        if (!copy) {
            throw std::bad_alloc();
        }
        *size = bytes.copy(copy, bytes.size());
    });
    return copy;
}

void script_free(phasm_backend_script *script) {
    delete script;
}

} // namespace

const phasm_backend *phasm_backend_entry() {
    static const phasm_backend table = {
        PHASM_BACKEND_VERSION,
        sizeof(phasm_backend),
        "libtorch " PHASM_TORCH_VERSION,
        PHASM_RUNS_PACKAGES,
        model_new,
        model_run,
        model_free,
        module_load,
        module_run,
        module_cut,
        module_free,
        trainer_new,
        trainer_step,
        trainer_read,
        trainer_free,
        script_new,
        script_call,
        script_tune,
        script_step,
        script_keep,
        script_save,
        script_free,
        trainer_new_shared,
    };
    return &table;
}
