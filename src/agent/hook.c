/* Joins a plan to the addresses of this process. */
#include "agent/hook.h"

#include "agent/contact.h"
#include "base/log.h"
#include "base/text.h"
#include "runtime/host.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The program's copy of a library's global comes first, as it does for the library itself. */
static const char *find_symbol(void *library, const char *symbol) {
    const char *address = dlsym(RTLD_DEFAULT, symbol);
    address = address ? address : dlsym(library, symbol);
    dlerror();
    return address;
}

static const char *find_global(const struct hook *hook, void *library,
                               const struct plan_global *global) {
    if (global->symbol[0]) {
        const char *start = find_symbol(library, global->symbol);
        return start ? start + global->address : NULL;
    }
    if (!global->is_thread_local) {
        return (const char *)(hook->object.bias + global->address);
    }
    struct thread_place place = {.offset = (ptrdiff_t)global->address};
    return dlinfo(library, RTLD_DI_TLS_MODID, &place.module) == 0 && place.module
               ? thread_local_address(&place)
               : NULL;
}

static bool find_globals(const struct hook *hook, const void **addresses, struct error *error) {
    const struct replacement_plan *plan = hook->plan;
    void *library = plan->global_count ? object_pin(hook->object.name) : NULL;
    bool found = true;
    for (size_t i = 0; found && i < plan->global_count; i++) {
        found = (library && (addresses[i] = find_global(hook, library, &plan->globals[i]))) ||
                FAIL(error, PHASM_ERROR_BINDING,
                     "the loader does not know the global \"%s\"; take it out of the binding",
                     plan->globals[i].name);
    }
    if (library) {
        dlclose(library);
    }
    return found;
}

static bool make_surrogate(const struct hook *hook, const void *const *addresses,
                           struct error *error) {
    const struct replacement_plan *plan = hook->plan;
    struct kept_surrogate wanted = {.plan_number = hook->plan_number};
    bool has_thread_locals = false; /* whose module may be another at the same address */
    for (size_t i = 0; i < plan->global_count; i++) {
        wanted.globals_hash =
            text_hash(wanted.globals_hash, number_text((double)(uintptr_t)addresses[i]).digits);
        has_thread_locals |= plan->globals[i].is_thread_local;
    }
    if (hook->kept->surrogate && hook->kept->plan_number == wanted.plan_number &&
        hook->kept->globals_hash == wanted.globals_hash && !has_thread_locals) {
        return true;
    }
    phasm_builder *builder = contact_load_binding(hook->plan_number);
    for (size_t i = 0; i < plan->global_count; i++) {
        phasm_set_address(builder, plan->globals[i].name, addresses[i]);
    }
    wanted.surrogate = phasm_finish(builder);
    *hook->kept = wanted;
    return wanted.surrogate || FAIL(error, PHASM_ERROR_BINDING, "%s", phasm_last_error());
}

bool hook_prepare(struct hook *hook, struct error *error) {
    const void **addresses = calloc(hook->plan->global_count + 1, sizeof *addresses);
    bool made = (addresses || FAIL_MEMORY(error)) && find_globals(hook, addresses, error) &&
                make_surrogate(hook, addresses, error);
    free(addresses);
    if (made) {
        route_set_surrogate(&hook->route, hook->kept->surrogate);
    }
    return made;
}

static void prepare_in_call(struct route *route) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    struct error error;
    if (!hook_prepare((struct hook *)route, &error)) {
        log_fault(route->plan->name, &error, "Calling the original");
    }
}

static const Elf64_Phdr *segment_of(const struct hook *hook) {
    const struct patch_site *site = &hook->plan->site;
    return object_segment(&hook->object, hook->object.bias + site->address, site->moved_bytes);
}

static bool check_object(const struct hook *hook, struct error *error) {
    const Elf64_Phdr *segment = segment_of(hook);
    if (!segment || !(segment->p_flags & PF_X)) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "its file has changed since it was loaded; start the program again");
    }
    return !object_has_text_relocations(&hook->object) ||
           FAIL(error, PHASM_ERROR_FILE,
                "the loader rewrites the code of its file; compile that with -fPIC");
}

struct hook *hook_new(const struct object *object, size_t plan_number, void *calls,
                      struct kept_surrogate *kept, struct error *error) {
    struct hook *hook = malloc(sizeof *hook);
    if (!hook) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *hook = (struct hook){.plan = contact_read_plan(plan_number, error),
                          .plan_number = plan_number,
                          .object = *object,
                          .kept = kept};
    if (hook->plan) {
        route_init(&hook->route, hook->plan, calls);
        hook->route.prepare = prepare_in_call;
    }
    if (!hook->plan || !check_object(hook, error) ||
        !patch_prepare(&hook->patch, &hook->plan->site, object->bias, &hook->route.detour, error)) {
        hook_free(hook);
        return NULL;
    }
    return hook;
}

bool hook_write(const struct hook *hook, struct error *error) {
    return patch_write(&hook->patch, segment_of(hook)->p_flags, error);
}

void hook_free(struct hook *hook) {
    if (hook) {
        patch_discard(&hook->patch);
        free(hook->plan);
        free(hook);
    }
}
