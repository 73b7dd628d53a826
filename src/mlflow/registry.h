/* Registered models, their versions and aliases. */
#ifndef PHASM_MLFLOW_REGISTRY_H
#define PHASM_MLFLOW_REGISTRY_H

#include "mlflow/tracking.h"

struct mlflow_version {
    unsigned number;
    struct sha256 digest;      /* empty if phasm did not register it */
    char run[MLFLOW_ID_BYTES]; /* may be empty */
};

/* What `phasm pull` asks for: an alias, else a number, else the latest. */
struct mlflow_reference {
    const char *name;
    const char *alias;
    unsigned number;
};

/* Whether MLflow would take it, and it cannot be mistaken for a version. */
bool mlflow_check_alias(const char *alias, struct error *error);

bool mlflow_find(struct mlflow *mlflow, const struct mlflow_reference *reference,
                 struct mlflow_version *version, struct error *error);

/* The version that has this file. Its number is 0 if there is none. */
bool mlflow_find_by_digest(struct mlflow *mlflow, const char *name, const struct sha256 *digest,
                           struct mlflow_version *version, struct error *error);

/* Registers the model that was uploaded to a run, unless a version has that file already. */
bool mlflow_register(struct mlflow *mlflow, const char *name, const struct mlflow_run *run,
                     const struct sha256 *digest, struct mlflow_version *version,
                     struct error *error);

bool mlflow_set_alias(struct mlflow *mlflow, const char *name, const char *alias, unsigned version,
                      struct error *error);

#endif
