/* MLflow's own environment variables, which only `phasm push` and `pull` read. */
#ifndef PHASM_MLFLOW_SETTINGS_H
#define PHASM_MLFLOW_SETTINGS_H

#include "base/error.h"

/* A string may be null. */
struct mlflow_settings {
    const char *tracking_uri; /* never null; this and the next may hold a password */
    const char *registry_uri;
    const char *username;
    const char *password;
    const char *token;
    const char *server_certificate;
    const char *client_certificate;
    const char *workspace;
    const char *experiment_name;
    const char *experiment_id;
    bool insecure;
    bool respects_retry_after;
    double retries;
    double backoff_seconds;
    double jitter_seconds;
    double timeout_seconds;
};

/* No error shows a value. */
bool mlflow_settings_read(struct mlflow_settings *settings, struct error *error);

#endif
