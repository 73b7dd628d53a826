/* Files on an MLflow server. The server says where they are, and is never taken to mean a local
 * path. */
#ifndef PHASM_MLFLOW_ARTIFACTS_H
#define PHASM_MLFLOW_ARTIFACTS_H

#include "mlflow/client.h"

/* A run's folder that is registered as a version, and the file in it. */
#define MLFLOW_MODEL_FOLDER "model"
#define MLFLOW_MODEL_FILE "model.safetensors"

/* Stores `file` under the artifact URI of a run. */
bool mlflow_upload(struct mlflow *mlflow, const char *uri, const char *file, struct span contents,
                   struct error *error);

/* Fetches the model file of a registered version into the reply, to be released in any case. */
bool mlflow_download(struct mlflow *mlflow, const char *name, unsigned version,
                     struct http_reply *reply, struct error *error);

#endif
