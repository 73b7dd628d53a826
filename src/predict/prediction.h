/* Whether a surrogate will pay. docs/predict.md gives the formulas. */
#ifndef PHASM_PREDICT_PREDICTION_H
#define PHASM_PREDICT_PREDICTION_H

#include "discover/description.h"
#include "predict/binding_cost.h"
#include "predict/network_cost.h"

/* Speed-ups of the whole program. They lie further apart than predictions are off. */
#define GO_SPEEDUP 1.5
#define MARGINAL_SPEEDUP 1.1
enum {
    MOST_BATCH_ROWS = 1 << 16 /* that go to a model at once */
};

/* The mean run of the program as it is. Times are those of its mean thread. */
struct program {
    double call_seconds; /* of the original */
    double calls;        /* of all threads */
    double threads;
    double seconds; /* at least those of the calls */
    double events;
    double doubt_seconds; /* the most by which timing it may have slowed a call */
    double layer_seconds; /* of each call with a model, in Fortran's module or the agent's stub */
};

/* All that a prediction rests on. It owns nothing, so it may be copied and varied. */
struct scenario {
    char name[BINDING_MAX_NAME + 1];
    struct machine machine;
    struct program program;
    struct work work; /* of the original */
    struct binding_cost binding;
    struct network_shape shape;
    unsigned version; /* of the model that has this shape; 0 for none */
    bool answers_nothing;
    size_t batch;
    size_t threads; /* of phasm, for a batch */
    bool on_gpu;
    double fallback_share;
    double audit_share;
    double training_seconds;
    unsigned cautions; /* a bit for each enum caution */
};

enum caution {
    CAUTION_SIZE,
    CAUTION_FALLBACKS,
    CAUTION_SHARE,
    CAUTION_BUSY,
    CAUTION_QUICK,
    CAUTION_GETTERS,
    CAUTION_DATA_SHEET,
    CAUTION_OTHER_MACHINE,
    CAUTION_GPU,
    CAUTION_COUNT
};

enum prediction_verdict {
    VERDICT_NO,
    VERDICT_MARGINAL,
    VERDICT_GO
};

/* What most of the program's time will go to. */
enum limit {
    LIMIT_REST,
    LIMIT_ORIGINAL,
    LIMIT_MODEL,
    LIMIT_COUNT
};

/* The cost of calls of one batch size. */
struct outcome {
    struct network_cost network;
    double overhead_seconds; /* for a row: the binding, entering phasm, and launching kernels */
    double model_seconds;    /* all of an answered row */
    double call_seconds;     /* the mean, with fallbacks and audits */
    double loading_seconds;  /* once in a run, as part of the model's */
    double parts[LIMIT_COUNT];
    double run_seconds; /* their sum */
    double speedup;     /* of the whole program */
};

/* Where the original stands on the roofline. */
struct placing {
    double flops;
    double least_intensity; /* if every byte touched were moved */
    double most_intensity;  /* if each distinct byte were moved once */
    double roof_share;
    const char *bottleneck; /* null without a trace */
};

struct prediction {
    struct outcome outcome;
    enum prediction_verdict verdict;
    const char *bottleneck; /* of the model: "compute", a level, "transfer" or "overhead" */
    enum limit limit;
    struct placing original;
    double share; /* of the run, in the original */
    double max_speedup;
    double scaled_speedup;
    double event_seconds[2]; /* before, and after */
    double events_per_second[2];
    size_t break_even_batch; /* 0 if there is none */
    double repaying_calls;   /* infinite if a run saves nothing */
};

struct outcome scenario_outcome(const struct scenario *scenario);
struct prediction scenario_predict(const struct scenario *scenario);

#endif
