/* The DWARF expressions that occur in .eh_frame: those of the linker's call stubs, of the return
 * from a signal handler, and of functions that realign the stack. */
#ifndef PHASM_AGENT_SAMPLER_EXPRESSION_H
#define PHASM_AGENT_SAMPLER_EXPRESSION_H

#include "agent/sampler/frame_rules.h"
#include "agent/sampler/unwind.h"

/* A thread, as it was in one frame. */
struct frame_view {
    uint64_t registers[REGISTER_COUNT];
    struct address_range readable;
};

/* False if the address is not readable. */
bool view_read(const struct frame_view *view, uint64_t address, uint64_t *word);

/* `value` is the first operand, and becomes the result. */
bool expression_evaluate(struct bytes program, const struct frame_view *view, uint64_t *value);

#endif
