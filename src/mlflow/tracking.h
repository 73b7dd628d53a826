/* Experiments and runs. One model file has one run in an experiment, however often it is pushed. */
#ifndef PHASM_MLFLOW_TRACKING_H
#define PHASM_MLFLOW_TRACKING_H

#include "base/json.h"
#include "mlflow/client.h"
#include "store/checksum.h"

enum {
    MLFLOW_ID_BYTES = 257
};

struct mlflow_run {
    char id[MLFLOW_ID_BYTES];
    char *artifact_uri; /* the caller frees it, even after a failure */
    int64_t start_time; /* milliseconds since 1970 */
};

/* Whether it is made of letters, digits, '_' and '-', as MLflow's identifiers and aliases are. */
bool mlflow_is_word(const char *text);

/* False, leaving `id` alone, if the object has no identifier under that key. */
bool mlflow_read_id(const cJSON *object, const char *key, char id[MLFLOW_ID_BYTES]);

/* Finds or creates the experiment of this name. */
bool mlflow_ensure_experiment(struct mlflow *mlflow, const char *name, char id[MLFLOW_ID_BYTES],
                              struct error *error);

/* Finds the run of a model file, which an earlier push may have left unfinished, or starts one. */
bool mlflow_ensure_run(struct mlflow *mlflow, const char *experiment, const char *title,
                       const struct sha256 *digest, struct mlflow_run *run, struct error *error);

bool mlflow_finish_run(struct mlflow *mlflow, const struct mlflow_run *run, struct error *error);

/* Marks it as failed, if the server still answers. */
void mlflow_abandon_run(struct mlflow *mlflow, const struct mlflow_run *run);

#endif
