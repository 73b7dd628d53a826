/* What the analysis knows of a traced program: its files, its processes, and the functions. */
#ifndef PHASM_DISCOVER_TRACE_ANALYSIS_H
#define PHASM_DISCOVER_TRACE_ANALYSIS_H

#include "discover/binary/binary.h"
#include "discover/trace/impurities.h"
#include "discover/trace/tally.h"
#include "discover/trace/trace.h"
#include "discover/tracer/format.h"

struct program_file {
    const char *path;
    struct binary *binary; /* null unless it is a program or a library */
    bool is_runtime;       /* a language's own library, whose insides are no finding */
    bool is_static;
    struct trace_watch *watches; /* at the file's own addresses */
    size_t watch_count;
};

struct mapped_file {
    struct program_file *file;
    uint64_t bias;
    uint64_t start;
    uint64_t end;
};

/* Start from {0}. */
struct process {
    bool has_greeted;
    struct mapped_file *mapped; /* in the order of loading */
    size_t mapped_count;
};

struct reached_code {
    const struct program_file *file;
    uint64_t address;
    uint64_t size;
};

/* A function that is watched. Several files may each have one of the wanted name. */
struct subject {
    size_t wanted; /* its index in the request */
    struct program_file *file;
    const struct binary_symbol *symbol;
    const struct prototype *prototype; /* null if only its work can be counted */
    const char *why_only_work;
    struct seating seating;
    struct description description; /* its work holds sums until the end */
    struct tally tally;
    struct reached_code *reached;
    size_t reached_count;
    uint64_t unreturned_calls;
    bool hands_work_out;
    bool was_among_threads;
};

/* Start from {0}, with a request. */
struct analysis {
    struct arena arena;
    struct trace_request request;
    struct program_file **files;
    size_t file_count;
    struct subject **subjects;
    size_t subject_count;
    uint64_t calls;
    bool may_load_more; /* the program can open a library, or start another program */
    bool is_over;
    bool has_failed;
    struct error failure;
    struct trace_watch *answer; /* to the latest record, with its end; or null */
    size_t answer_count;
};

/* ---- records.c ------------------------------------------------------------------------------- */

/* The largest body of a record: each cell may bring a heap block. */
#define TRACE_MOST_RECORD_BYTES                                                                    \
    (sizeof(struct trace_call) + TRACE_MOST_MODULES * sizeof(uint64_t) +                           \
     TRACE_MOST_CELLS * (sizeof(struct trace_cell) + sizeof(struct trace_block)))

/* Takes the whole records at the start of the bytes, which are aligned to 8, up to the first that
 * needs an answer. Gives how many bytes that was. It may reorder a record's contents. */
size_t analysis_take(struct analysis *analysis, struct process *process, unsigned char *bytes,
                     size_t size);
void analysis_free(struct analysis *analysis);

/* Ends the analysis. The first failure stands. */
void analysis_fail(struct analysis *analysis, const struct error *error);

/* ---- files.c --------------------------------------------------------------------------------- */

/* Adds the addresses to watch to the answer. */
void process_map(struct analysis *analysis, struct process *process,
                 const struct trace_mapping *mapping, const char *path);
const struct mapped_file *process_file_at(const struct process *process, uint64_t address);

/* Whether an instruction belongs to a runtime rather than to the user's code. */
bool process_is_foreign(const struct process *process, const struct subject *subject,
                        uint64_t instruction);
bool file_is_foreign(const struct program_file *file, const struct subject *subject);
bool file_is_writable(const struct program_file *file, uint64_t address);
struct location process_line_at(const struct process *process, uint64_t instruction);

/* ---- The rest -------------------------------------------------------------------------------- */

struct call {
    const struct trace_call *head;
    const struct trace_cell *cells;
    const struct trace_block *blocks; /* by address */
    const uint64_t *modules;
};

struct attribution {
    struct subject *subject;
    const struct process *process;
    const struct call *call;
    const struct pointer **by_origin;
    const struct pointer **pointers; /* in the order met */
    size_t pointer_count;
    const struct binary_variable *last_common;
    uint64_t last_stray; /* instruction */
};

/* statics.c: tallies a word of a variable. False if it lies in no static storage. */
bool walk_static(struct attribution *attribution, struct walk *walk);

/* attribute.c */
void subject_take_call(struct subject *subject, const struct process *process,
                       const struct call *call);

/* events.c. The chain's last site is the event's own. */
void subject_take_event(struct subject *subject, const struct process *process,
                        const struct trace_event *event, const uint64_t *sites, size_t site_count);
void subject_remark(struct subject *subject, struct remark remark);

/* coverage.c */
void subject_note_unreached(struct subject *subject);

/* outcome.c */
bool analysis_is_hopeless(struct analysis *analysis);
bool analysis_describe(struct analysis *analysis, size_t wanted, struct description *description,
                       const char **warning, struct error *error);

#endif
