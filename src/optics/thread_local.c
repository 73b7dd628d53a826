/* Thread-local storage by the ELF ABI: a block per module and thread, at one layout. */
#include "optics/thread_local.h"

#include <link.h>
#include <stdint.h>

struct tls_index {
    unsigned long module;
    unsigned long offset;
};

void *__tls_get_addr(struct tls_index *index);

/* Some processors add a constant to this, which cancels between the two functions below. */
static uintptr_t block_of(size_t module) {
    return (uintptr_t)__tls_get_addr(&(struct tls_index){module, 0});
}

struct search {
    uintptr_t address;
    size_t module;
};

static int search_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    for (size_t i = 0; info->dlpi_tls_data && i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_TLS &&
            search->address - (uintptr_t)info->dlpi_tls_data < info->dlpi_phdr[i].p_memsz) {
            search->module = info->dlpi_tls_modid;
            return 1;
        }
    }
    return 0;
}

bool thread_local_find(const void *address, struct thread_place *variable) {
    struct search search = {(uintptr_t)address, 0};
    if (!dl_iterate_phdr(search_module, &search)) {
        return false;
    }
    variable->module = search.module;
    variable->offset = (ptrdiff_t)(search.address - block_of(search.module));
    return true;
}

void *thread_local_address(const struct thread_place *variable) {
    return (void *)(block_of(variable->module) + (uintptr_t)variable->offset);
}
