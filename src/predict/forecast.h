/* A prediction as people and scripts get it. */
#ifndef PHASM_PREDICT_FORECAST_H
#define PHASM_PREDICT_FORECAST_H

#include "base/text.h"
#include "predict/prediction.h"

struct forecast {
    struct scenario scenario;
    struct prediction prediction;
};

extern const char *const verdict_words[VERDICT_GO + 1];
extern const char *const limit_words[LIMIT_COUNT];
extern const char *const caution_words[CAUTION_COUNT];

struct phrase {
    char text[512];
};

/* The verdict and its cause. It holds no word of the user's, so it is markup as well. */
struct phrase forecast_sentence(const struct forecast *forecast);

/* Adds rows of a label, a tab and plain text. */
void forecast_rows(const struct forecast *forecast, struct text *rows);

struct json_writer forecast_json(const struct forecast *forecast);

/* The body of a section of the report. */
void forecast_section(const struct forecast *forecast, struct text *html);

/* A page with nothing else, for the caller to free. Null if memory ran out. */
char *forecast_page(const struct forecast *forecast);

#endif
