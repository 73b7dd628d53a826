/* Stands in for the plugin. LATER has another version, SHORT a table that ends early, UNRELATED no
 * entry point, and RUDE is valid but changes the host's state as it loads. */
#include <phasm/backend.h>

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <signal.h>

#ifdef RUDE
__attribute__((constructor)) static void meddle(void) {
    signal(SIGINT, SIG_IGN);
    fesetround(FE_UPWARD);
    feraiseexcept(FE_DIVBYZERO);
    setlocale(LC_ALL, "C.UTF-8");
    errno = ENOSPC;
}
#endif

#ifndef UNRELATED
const phasm_backend *phasm_backend_entry(void) {
    static phasm_backend table = {
        .version = PHASM_BACKEND_VERSION, .size = sizeof table, .name = "stand-in"};
#if defined(LATER)
    table.version = PHASM_BACKEND_VERSION + 1;
#elif defined(SHORT)
    table.size = offsetof(phasm_backend, model_run);
#endif
    return &table;
}
#endif
