/* Sets up the search for a network of our own. */
#include "learn/training.h"

#include "base/json.h"
#include "base/log.h"
#include "base/network.h"
#include "learn/inherit.h"

#include <stdlib.h>

static int unless_set(int option, int otherwise) {
    return option == TRAIN_UNSET ? otherwise : option;
}

static bool choose_size(const struct training *training, struct search *search,
                        struct error *error) {
    const struct binding *binding = training->binding;
    const struct train_options *options = training->options;
    struct network_size size = binding->width > 0
                                   ? (struct network_size){binding->layers, binding->width}
                               : training->parent ? network_size_of(training->parent->network)
                                                  : search_first_size(training->codec);
    size = (struct network_size){unless_set(options->layers, size.layers),
                                 unless_set(options->width, size.width)};
    if (size.layers < 0 || size.layers > NETWORK_MAX_HIDDEN_LAYERS || size.width < 1 ||
        size.width > NETWORK_MAX_WIDTH) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "a network has 0 to %d hidden layers, of a width from 1 to %d",
                    NETWORK_MAX_HIDDEN_LAYERS, NETWORK_MAX_WIDTH);
    }
    if (size.layers == 0 && codec_features(training->codec, SIDE_IN) > NETWORK_MAX_WIDTH) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "over %d inputs need a hidden layer for the guard to read", NETWORK_MAX_WIDTH);
    }
    if (binding->width > 0 || options->layers != TRAIN_UNSET || options->width != TRAIN_UNSET) {
        search->size = size;
    }
    bool inherits = training->parent && training->parent->network->layer_count > 1 &&
                    training->parent->trained->activation == binding->activation;
    search->activation = (phasm_activation)unless_set(
        options->activation,
        (int)(inherits ? training->parent->network->layers[0].activation : binding->activation));
    return model_prepare(training->folder, network_size_parameters(size, training->codec), error);
}

static bool join_decoys(struct training *training, struct search *search) {
    struct row_list few = search->decoys.testing;
    few.count = few.count < search->tuning_features.count / 2 ? few.count
                                                              : search->tuning_features.count / 2;
    struct fit_rows *sets[] = {&search->training_features, &search->tuning_features};
    for (size_t i = 0; search->decoys.training.count > 0 && i < 2; i++) {
        float *joined = decoys_join(training->codec, codec_features(training->codec, SIDE_OUT),
                                    sets[i], i ? &few : &search->decoys.training, sets[i]);
        free(training->feature_memory[i]);
        if (!(training->feature_memory[i] = joined)) {
            return false;
        }
    }
    return true;
}

static bool suits_search(const phasm_network *network, const struct search *search) {
    struct network_size size = network_size_of(network);
    bool suits = search->size.width == 0 ||
                 (search->size.layers == size.layers && search->size.width >= size.width);
    for (int i = 0; i < size.layers; i++) {
        suits &= network->layers[i].activation == search->activation;
    }
    return suits && network->layers[size.layers].activation == PHASM_LINEAR;
}

/* Otherwise rows that its weights remember could be held out to test the new model. */
static bool has_roles_for_all(const struct model *parent, struct error *why_not) {
    cJSON *report = cJSON_Parse(parent->report);
    bool beyond = cJSON_HasObjectItem(cJSON_GetObjectItem(report, "rows"), "beyond_split");
    cJSON_Delete(report);
    return !beyond || FAIL(why_not, PHASM_ERROR_TRAINING,
                           "was trained by ranks on more rows than one process could list");
}

/* Null where the search has to start afresh. */
static phasm_network *inherit(const struct training *training, const struct search *search) {
    const struct model *parent = training->parent;
    struct error why_not = {PHASM_ERROR_TRAINING, "has other layers than are asked for"};
    phasm_network *network =
        parent && suits_search(parent->network, search) && has_roles_for_all(parent, &why_not)
            ? inherit_network(parent, training->codec, &why_not)
            : NULL;
    if (parent && !network) {
        log_message(PHASM_LOG_INFO, "%s: starting afresh, since model %u %s",
                    training->binding->name, parent->version, why_not.text);
    }
    return network;
}

bool training_find_network(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    struct search search = training_search(training);
    const phasm_backend *backend = choose_size(training, &search, error)
                                       ? backend_load(search.options.plugin_path, error)
                                       : NULL;
    if (!backend) {
        return false;
    }
    findings->backend = backend->name;
    if (!training_encode_rows(training, &search)) {
        return FAIL_MEMORY(error);
    }
    findings->trained_rows = search.training_features.count;
    if (!training_make_decoys(training, &search) || !join_decoys(training, &search)) {
        return FAIL_MEMORY(error);
    }
    if (!training_share_features(training, &search, error)) {
        return false;
    }
    phasm_network *inherited = inherit(training, &search);
    search.inherited = inherited;
    bool found = search_network(&search, &findings->search, error);
    network_free(inherited);
    return found;
}
