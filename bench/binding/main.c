/* Prints the cost of original mode, of capture and of moving structs, each beside its peer. */
#include "parts.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <stdlib.h>

void print_row(const char *what, double own, const char *peer, double theirs, const char *unit,
               double target) {
    printf("| %s | %.2f %s | %s | %.2f %s | %.2f | at most %g |\n", what, own, unit, peer, theirs,
           unit, own / theirs, target);
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc == 2) { /* the child whose memory is measured */
        phasm_configure("PHASM_LOG", "error");
        return !capture_rows(strtoul(argv[1], NULL, 10));
    }
    bool (*const parts[])(void) = {measure_original_mode, measure_capture, measure_capture_memory,
                                   measure_structs};
    printf("| | phasm | Peer | | Ratio | Target |\n|---|--:|---|--:|--:|---|\n");
    fflush(stdout);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (sandbox_enter(NULL) != 0 || !parts[i]()) {
            fprintf(stderr, "%sthe benchmark failed\n", sandbox_log());
            return 1;
        }
        sandbox_leave(NULL);
    }
    return 0;
}
