/* What the host programs share. Each is run as `HOST MODES CONDITIONS SCENE[=NUMBER]...`, and
 * prints a line for each call and then the state of its process, for harness.py to compare. */
#ifndef PHASM_TESTS_HOST_HOST_H
#define PHASM_TESTS_HOST_HOST_H

#include "wrapper.h"

#ifdef __cplusplus
extern "C" {
#endif

struct scene {
    const char *name;
    void (*play)(void);
};
#define SCENE(function)                                                                            \
    { #function, function }

/* Each host has its own, ending with a null name. */
extern const struct scene scenes[];

extern unsigned scene_number;

/* Ends the program, naming the condition, unless it holds. */
#define REQUIRE(condition) host_require(condition, #condition)
void host_require(bool holds, const char *condition);

/* For each of the modes that the program was given: for (size_t i = 0; i < mode_count; i++) */
extern size_t modes[];
extern size_t mode_count;

/* An id, below 65,536, stands for a pair of inputs. The model answers about three in four, and none
 * whose id is a REFUSED(n). */
#define REFUSED(n) (8 * (n) + 7)
struct call call_for(size_t mode, unsigned id);

/* These make the calls and print them. All but the first do so in each mode. */
void call_and_print(struct call call);
void call_each(unsigned first, unsigned count);
void call_each_within(unsigned id, void (*within)(struct call *call));
void call_each_batch(unsigned first, unsigned count);

/* Of state.c. The conditions are any of the words traps, rounding, flushing and comma. */
void state_set_up(const char *conditions);
void state_print(void);
unsigned long state_of_arithmetic(void);

#ifdef __cplusplus
}
#endif

#endif
