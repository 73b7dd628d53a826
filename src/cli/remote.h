/* What `phasm push` and `phasm pull` share. */
#ifndef PHASM_CLI_REMOTE_H
#define PHASM_CLI_REMOTE_H

#include "cli/options.h"
#include "mlflow/registry.h"
#include "store/source.h"

#define OPTION_REGISTERED_NAME                                                                     \
    { "registered-name", "TEXT", NULL, "the model's name in MLflow, if not the surrogate's" }

#define REMOTE_HELP "MLFLOW_TRACKING_URI names the server; MLflow's other variables work too."

/* Leaves `text` alone if the option was not given. */
bool remote_read_text(const struct invocation *invocation, size_t option, const char **text,
                      struct error *error);

/* Starts what --json prints: a local version, and the registered one with the same file. */
struct json_writer remote_result(const char *surrogate, unsigned version,
                                 const struct model_source *place, const struct sha256 *digest,
                                 bool added);

/* Reads MLflow's settings, runs `work` on a connection, and reports its failure. */
enum status remote_run(const char *surrogate,
                       bool (*work)(struct mlflow *mlflow, const void *request,
                                    struct error *error),
                       const void *request);

#endif
