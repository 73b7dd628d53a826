/* What a model says of itself, as a run's parameters and metrics. docs/versions.md lists them. */
#ifndef PHASM_MLFLOW_RUN_DATA_H
#define PHASM_MLFLOW_RUN_DATA_H

#include "mlflow/tracking.h"
#include "store/model.h"

/* All of it comes from the file and the run's start, so logging it again adds nothing. */
bool mlflow_log_model_data(struct mlflow *mlflow, const struct mlflow_run *run,
                           const struct model *model, struct error *error);

#endif
