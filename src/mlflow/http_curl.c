/* The HTTP plugin, on libcurl. */
#include "mlflow/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>
#include <sys/stat.h>

/* Null if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which, unsigned flags) {
    char *part = NULL;
    char *copy = curl_url_get(url, which, &part, flags) == CURLUE_OK ? strdup(part) : NULL;
    curl_free(part);
    return copy;
}

static char *origin_of(CURLU *url) {
    char *scheme = part_of(url, CURLUPART_SCHEME, 0);
    char *host = part_of(url, CURLUPART_HOST, 0);
    char *port = part_of(url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    bool valid = scheme && host && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    char *origin =
        valid ? text_format("%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : "") : NULL;
    for (char *letter = origin; letter && *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    free(scheme);
    free(host);
    free(port);
    return origin;
}

static bool parse(const char *text, struct http_address *address) {
    *address = (struct http_address){0};
    CURLU *url = curl_url();
    if (url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK) {
        *address = (struct http_address){origin_of(url), part_of(url, CURLUPART_PATH, 0),
                                         part_of(url, CURLUPART_QUERY, 0),
                                         part_of(url, CURLUPART_USER, CURLU_URLDECODE),
                                         part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE)};
    }
    curl_url_cleanup(url);
    return address->origin && address->path;
}

struct transfer {
    CURL *curl;
    CURLcode result; /* the first failure sticks, so that no request goes with half its options */
    struct curl_slist *headers;
    struct http_reply *reply;
    size_t capacity;
    size_t most_bytes;
    char detail[CURL_ERROR_SIZE];
};

#define SET(transfer, option, value)                                                               \
    note(transfer, curl_easy_setopt((transfer)->curl, CURLOPT_##option, value))

static void note(struct transfer *transfer, CURLcode result) {
    transfer->result = transfer->result == CURLE_OK ? result : transfer->result;
}

static size_t receive(char *data, size_t unit, size_t count, void *context) {
    struct transfer *transfer = context;
    struct http_reply *reply = transfer->reply;
    size_t bytes = unit * count;
    if (bytes > transfer->most_bytes - reply->body_bytes) {
        note(transfer, CURLE_FILESIZE_EXCEEDED);
        return 0;
    }
    if (reply->body_bytes + bytes >= transfer->capacity) {
        transfer->capacity = (reply->body_bytes + bytes) / 2 * 3 + 2;
        char *grown = realloc(reply->body, transfer->capacity);
        if (!grown) {
            note(transfer, CURLE_OUT_OF_MEMORY);
            return 0;
        }
        reply->body = grown;
    }
    memcpy(reply->body + reply->body_bytes, data, bytes);
    reply->body_bytes += bytes;
    reply->body[reply->body_bytes] = '\0';
    return bytes;
}

/* Does nothing for a null value. */
static void add_header(struct transfer *transfer, const char *lead, const char *value) {
    if (value) {
        char *line = text_format("%s%s", lead, value);
        struct curl_slist *longer = line ? curl_slist_append(transfer->headers, line) : NULL;
        note(transfer, longer ? CURLE_OK : CURLE_OUT_OF_MEMORY);
        transfer->headers = longer ? longer : transfer->headers;
        free(line);
    }
}

static void set_credentials(struct transfer *transfer, const struct http_credentials *credentials) {
    if (credentials->username) {
        SET(transfer, USERNAME, credentials->username);
        SET(transfer, PASSWORD, credentials->password ? credentials->password : "");
    } else {
        add_header(transfer, "Authorization: Bearer ", credentials->token);
    }
    if (credentials->certificate) {
        SET(transfer, SSLCERT, credentials->certificate);
    }
    add_header(transfer, "X-MLFLOW-WORKSPACE: ", credentials->workspace);
}

static void set_connection(struct transfer *transfer, const struct mlflow_settings *settings) {
    long seconds = settings->timeout_seconds < 1 ? 1 : (long)settings->timeout_seconds;
    SET(transfer, CONNECTTIMEOUT, seconds);
    SET(transfer, LOW_SPEED_TIME, seconds);
    SET(transfer, LOW_SPEED_LIMIT, 1L);
    struct stat status;
    const char *trusted = settings->server_certificate;
    if (settings->insecure) {
        SET(transfer, SSL_VERIFYPEER, 0L);
        SET(transfer, SSL_VERIFYHOST, 0L);
    } else if (trusted && stat(trusted, &status) == 0 && S_ISDIR(status.st_mode)) {
        SET(transfer, CAPATH, trusted);
    } else if (trusted) {
        SET(transfer, CAINFO, trusted);
    }
}

static void set_request(struct transfer *transfer, const struct http_request *request) {
    SET(transfer, URL, request->url);
    SET(transfer, CUSTOMREQUEST, request->method);
    SET(transfer, USERAGENT, "phasm/" PHASM_VERSION);
    SET(transfer, ERRORBUFFER, transfer->detail);
    SET(transfer, WRITEFUNCTION, receive);
    SET(transfer, WRITEDATA, transfer);
    if (request->body) {
        SET(transfer, POSTFIELDSIZE_LARGE, (curl_off_t)request->body_bytes);
        SET(transfer, POSTFIELDS, request->body);
        add_header(transfer, "Content-Type: ", request->content_type);
    }
    set_credentials(transfer, &request->credentials);
    SET(transfer, HTTPHEADER, transfer->headers);
}

static bool explain(struct transfer *transfer, struct error *error) {
    const char *cure = "";
    switch (transfer->result) {
    case CURLE_FILESIZE_EXCEEDED:
        return FAIL(error, PHASM_ERROR_FORMAT, "its reply is over the limit of %zu MiB",
                    transfer->most_bytes >> 20);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        cure = "; set MLFLOW_TRACKING_SERVER_CERT_PATH to the certificate that vouches for it";
        break;
    case CURLE_SSL_CERTPROBLEM:
        cure = "; check MLFLOW_TRACKING_CLIENT_CERT_PATH";
        break;
    case CURLE_OUT_OF_MEMORY:
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        break;
    default:
        transfer->reply->may_pass = true;
    }
    return FAIL(error, PHASM_ERROR_FILE, "%s%s",
                transfer->detail[0] ? transfer->detail : curl_easy_strerror(transfer->result),
                cure);
}

static void read_reply(struct transfer *transfer) {
    struct http_reply *reply = transfer->reply;
    const char *location = NULL;
    curl_off_t wait = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &location);
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &wait);
    reply->location = location ? strdup(location) : NULL;
    reply->retry_after = (long)wait;
}

/* Each request has its own connection: on one that it reused, libcurl repeats a request whose reply
 * is lost, which could create a thing twice. */
static bool send_request(const struct http_request *request, const struct mlflow_settings *settings,
                         struct http_reply *reply, struct error *error) {
    *reply = (struct http_reply){.body = calloc(1, 1)};
    struct transfer transfer = {curl_easy_init(), .reply = reply,
                                .most_bytes = request->most_bytes};
    note(&transfer, transfer.curl && reply->body ? CURLE_OK : CURLE_OUT_OF_MEMORY);
    set_request(&transfer, request);
    set_connection(&transfer, settings);
    if (transfer.result == CURLE_OK) {
        note(&transfer, curl_easy_perform(transfer.curl));
        read_reply(&transfer);
    }
    curl_easy_cleanup(transfer.curl);
    curl_slist_free_all(transfer.headers);
    return transfer.result == CURLE_OK || explain(&transfer, error);
}

__attribute__((visibility("default")))
const struct http_plugin phasm_curl_plugin = {PHASM_VERSION, parse, send_request};
