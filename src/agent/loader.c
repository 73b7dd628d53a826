/* The loader calls an empty function at each change, for debuggers to stop at, and that is patched.
 * Standing in for dlopen would change whose search path applies, and LD_AUDIT breaks libraries
 * with much static thread-local storage. */
#include "agent/loader.h"

#include "agent/patch.h"
#include "agent/route.h"
#include "runtime/host.h"

#include <link.h>
#include <string.h>

enum {
    RETURN_OPCODE = 0xc3,
    FUNCTION_ALIGNMENT = 16
};

static void (*on_change)(void);

/* A program that names _r_debug has a stale copy of it, so the loader's own is found as a debugger
 * finds it. */
static const struct r_debug *rendezvous(void) {
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr) {
            return (const struct r_debug *)entry->d_un.d_ptr;
        }
    }
    return &_r_debug;
}

bool loader_is_consistent(void) {
    return rendezvous()->r_state == RT_CONSISTENT;
}

static const struct registers *handle(struct detour *detour, struct registers *registers,
                                      struct registers *spare, unsigned char *stack) {
    (void)detour, (void)registers, (void)spare, (void)stack;
    AWAY_FROM_HOST;
    on_change();
    return NULL;
}

/* Breakpoints and no-ops, of which the long ones have prefixes. */
static bool is_padding(const unsigned char *code, size_t size) {
    size_t i = 0;
    while (i < size && (code[i] == 0xcc || code[i] == 0x90 || code[i] == 0x66 || code[i] == 0x2e)) {
        i++;
    }
    return i == size || (code[i] == 0x0f && code[i + 1] == 0x1f);
}

/* The jump takes the place of the return, and of the padding up to the next function. */
static bool find_site(struct patch_site *site) {
    static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    const unsigned char *start = (const unsigned char *)rendezvous()->r_brk;
    if (!start || (uintptr_t)start % FUNCTION_ALIGNMENT != 0) {
        return false;
    }
    const unsigned char *code =
        start + (memcmp(start, endbr64, sizeof endbr64) ? 0 : sizeof endbr64);
    size_t length = code[0] == 0xf3 ? 2 : 1; /* older compilers wrote `rep ret` */
    *site = (struct patch_site){
        .address = (uintptr_t)code, .resume = {RETURN_OPCODE}, .resume_bytes = 1};
    return code[length - 1] == RETURN_OPCODE && is_padding(code + length, JUMP_BYTES - length);
}

bool loader_watch(void (*changed)(void), struct error *error) {
    static uint64_t uncounted[STRIPES][MOST_FUNCTIONS];
    static struct detour detour = {
        .gate = &route_closed_gate, .calls = uncounted, .handle = handle};
    struct patch_site site;
    struct patch patch = {0};
    on_change = changed;
    bool watching =
        (find_site(&site) ||
         FAIL(error, PHASM_ERROR_FILE, "a debugger has the loader's hook, or it has none")) &&
        patch_prepare(&patch, &site, 0, &detour, error) && patch_write(&patch, PF_R | PF_X, error);
    if (!watching) {
        patch_discard(&patch);
    }
    return watching;
}
