/* What passes between `phasm run`, the supervisor, and the agents in the processes below it.
 *
 * They share a folder that only the user can enter. The board is a file in it that all map. Each
 * request takes a new connection to the socket, so that the program has no descriptor of phasm's
 * to close or inherit. Both sides are of one build, so structs go as they are. */
#ifndef PHASM_AGENT_PROTOCOL_H
#define PHASM_AGENT_PROTOCOL_H

#include "agent/inspect/inspect.h"
#include "optics/binding.h"

#include <limits.h>
#include <stdatomic.h>

#define SUPERVISOR_VARIABLE "PHASM_SUPERVISOR" /* the folder */
#define CONSOLE_VARIABLE "PHASM_CONSOLE"
#define BOARD_PATH "%s/board"
#define SOCKET_PATH "%s/supervisor"
#define PLAN_PATH "%s/%zu.plan"
#define PLAN_BINDING_PATH "%s/%zu.json"

enum {
    MOST_FUNCTIONS = 64,
    MOST_LOCALS = 256,
    LONGEST_SYMBOL = 1023,
    STRIPES = 256
};

struct board {
    /* A thread counts in a stripe that is most likely its own. The kernel keeps what was counted
     * when a process dies. */
    _Atomic uint64_t calls[STRIPES][MOST_FUNCTIONS];
    atomic_bool replaced[MOST_FUNCTIONS];
    atomic_bool has_begun; /* the program has started another, so that the run may have done work */
    char version[16];
    int supervisor;        /* its process */
    size_t function_count; /* of those named on the command line, which come first */
};

enum request_kind {
    REQUEST_INSPECT, /* may `function` be replaced in `object`? */
    REQUEST_ADD,     /* give the function called `text` a number */
    REQUEST_PATCH,   /* write `jump` at `address`, at a moment when no thread is there */
    REQUEST_REFUSE,  /* tell the user that `function` cannot be replaced, because of `text` */
    REQUEST_AWAIT,   /* tell the user that the program begins without `function` */
};

struct request {
    enum request_kind kind;
    size_t function;
    char text[LONGEST_SYMBOL + 1];
    char object[PATH_MAX];
    bool is_program;   /* the object is no library */
    bool is_further;   /* the agent's caller gets the notes, in place of stderr */
    bool ends_process; /* the refusal does, before the program has begun */
    char binding[PATH_MAX];
    char header[PATH_MAX];
    uint64_t address;
    unsigned char jump[JUMP_BYTES];
};

struct reply {
    enum inspection outcome; /* INSPECTION_READY if any kind of request succeeded */
    size_t number;           /* of the plan, or of the function that was added */
    struct error error;
    char notes[16384];
};

/* Where words lie: among the stack's arguments, or in the layout of registers.h. */
struct spot {
    bool on_stack;
    size_t offset;
};

enum local_kind {
    LOCAL_POINTER,  /* the call passes the word at the first spot */
    LOCAL_IN_PLACE, /* it passes that spot's address */
    LOCAL_COPIED,   /* it passes a copy that is put together from the spots */
    LOCAL_PROMOTED, /* it passes a float that is made of the double there */
    LOCAL_RESULT,   /* it passes room for what goes to the spots, or comes from them */
};

struct local {
    enum local_kind kind;
    struct spot spots[2];
    size_t words[2];  /* at each spot */
    size_t starts[2]; /* of those words, within the value */
    size_t room;      /* the word of the call's scratch at which the value starts */
    /* For an integer that callers expect to fill its register: the bits above it. */
    unsigned spare_bits;
    bool is_signed;
};

struct plan_global {
    char name[BINDING_MAX_NAME + 1];
    char symbol[LONGEST_SYMBOL + 1]; /* or empty */
    uint64_t address;
    bool is_thread_local;
};

/* All that an agent needs to replace one function of one file. */
struct replacement_plan {
    char name[BINDING_MAX_NAME + 1];
    struct patch_site site;
    size_t stack_bytes;
    size_t x87_results;
    bool result_in_memory;
    size_t scratch_words;
    size_t local_count;
    struct local locals[MOST_LOCALS];
    size_t global_count;
    struct plan_global globals[];
};

#endif
