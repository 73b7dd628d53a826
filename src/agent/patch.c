/* Builds islands and writes jumps. */
#include "agent/patch.h"

#include "agent/contact.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    JUMP_OPCODE = 0xe9,
    SEARCH_STEP = 1 << 18,
    SEARCH_STEPS = 1 << 13 /* to 2 GiB */
};

struct island {
    unsigned char entry[16];
    struct detour *detour;
    void (*enter)(void);
    unsigned char resume[MOST_RESUME_BYTES];
};

/* push detour(%rip); jmp *enter(%rip) */
static const unsigned char entry_code[] = {
    0xff, 0x35, offsetof(struct island, detour) - 6, 0, 0, 0,
    0xff, 0x25, offsetof(struct island, enter) - 12, 0, 0, 0};

static bool reaches(uintptr_t island, uintptr_t target) {
    return (island > target ? island - target : target - island) < (uintptr_t)INT32_MAX - PAGE;
}

static bool suits(uintptr_t island, const struct patch_site *site, uintptr_t bias) {
    bool near = reaches(island, bias + site->address);
    for (size_t i = 0; i < site->fixup_count; i++) {
        near = near && reaches(island, bias + site->fixups[i].target);
    }
    return near;
}

/* The kernel takes the hint if it is free, and otherwise chooses among the libraries. */
static void *try_island(uintptr_t hint, const struct patch_site *site, uintptr_t bias) {
    void *page =
        mmap((void *)hint, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED && !suits((uintptr_t)page, site, bias)) {
        munmap(page, PAGE);
        return NULL;
    }
    return page == MAP_FAILED ? NULL : page;
}

/* Below first, since above a program lies the room of its heap. */
static struct island *map_island(const struct patch_site *site, uintptr_t bias) {
    uintptr_t centre = (bias + site->address) / SEARCH_STEP * SEARCH_STEP;
    void *page = try_island(0, site, bias);
    for (uintptr_t i = 1; !page && i < SEARCH_STEPS && i * SEARCH_STEP < centre; i++) {
        page = try_island(centre - i * SEARCH_STEP, site, bias);
    }
    for (uintptr_t i = SEARCH_STEPS; !page && i > 0; i--) {
        page = try_island(centre + i * SEARCH_STEP, site, bias);
    }
    return page;
}

static void put_distance(unsigned char *at, uintptr_t from, uintptr_t to) {
    uint32_t distance = (uint32_t)(to - from);
    memcpy(at, &distance, sizeof distance);
}

bool patch_prepare(struct patch *patch, const struct patch_site *site, uintptr_t bias,
                   struct detour *detour, struct error *error) {
    *patch = (struct patch){.address = bias + site->address, .jump = {JUMP_OPCODE}};
    if (memcmp((const void *)patch->address, site->original, site->moved_bytes) != 0) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "its code in memory is not that of its file; remove any breakpoint from it, "
                    "give it one name only, or start the program again if the file has changed");
    }
    struct island *island = patch->island = map_island(site, bias);
    if (!island) {
        return FAIL(error, PHASM_ERROR_MEMORY, "no page of memory is free within 2 GiB of it");
    }
    memcpy(island->entry, entry_code, sizeof entry_code);
    island->detour = detour;
    island->enter = stub_for_processor()->enter;
    memcpy(island->resume, site->resume, site->resume_bytes);
    for (const struct fixup *fixup = site->fixups; fixup < site->fixups + site->fixup_count;
         fixup++) {
        put_distance(island->resume + fixup->at, (uintptr_t)island->resume + fixup->instruction_end,
                     bias + fixup->target);
    }
    detour->resume = island->resume;
    put_distance(patch->jump + 1, patch->address + JUMP_BYTES, (uintptr_t)island->entry);
    return mprotect(island, PAGE, PROT_READ | PROT_EXEC) == 0 ||
           FAIL_ERRNO(error, "this system's policy does not let a program make code");
}

/* The pages stay executable throughout, since other threads may be running what else they hold. */
bool patch_write(const struct patch *patch, uint32_t flags, struct error *error) {
    void *pages = (void *)(patch->address / PAGE * PAGE);
    size_t size = patch->address % PAGE + JUMP_BYTES;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return FAIL_ERRNO(error, "this system's policy does not let a program change its code");
    }
    memcpy((void *)patch->address, patch->jump, JUMP_BYTES);
    mprotect(pages, size, PROT_READ | PROT_EXEC | (flags & PF_W ? PROT_WRITE : 0));
    return true;
}

bool patch_write_while_running(const struct patch *patch, struct error *error) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        return FAIL_MEMORY(error);
    }
    exchange->request.kind = REQUEST_PATCH;
    exchange->request.address = patch->address;
    memcpy(exchange->request.jump, patch->jump, JUMP_BYTES);
    /* Even if the reply is lost, the island must stay once the jump leads to it. */
    contact_ask(exchange);
    *error = exchange->reply.error;
    free(exchange);
    return memcmp((const void *)patch->address, patch->jump, JUMP_BYTES) == 0;
}

void patch_discard(struct patch *patch) {
    if (patch->island) {
        munmap(patch->island, PAGE);
    }
    patch->island = NULL;
}
