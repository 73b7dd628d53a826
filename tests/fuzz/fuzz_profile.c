/* Folded stacks and `perf script`. What is read is ranked, drawn, folded and read again. */
#include "fuzz/harness.h"
#include "predict/profile/flame.h"
#include "predict/profile/read.h"

#include <math.h>

#define MOST_SAMPLES 1e18 /* on a line */

enum {
    MOST_CANDIDATES = 15
};

static void present(struct profile *profile, const char *loop) {
    struct error error;
    struct ranking ranking;
    if (!profile_rank(profile, loop, MOST_CANDIDATES, &ranking, &error)) {
        REQUIRE(loop != NULL, error.text);
        return;
    }
    for (size_t i = 0; i < ranking.count; i++) {
        REQUIRE(ranking.candidates[i].share >= 0 && ranking.candidates[i].share < 1.001, NULL);
    }
    struct text table = {0};
    ranking_cautions(&profile->arena, &ranking);
    ranking_table(&profile->arena, &ranking, &table);
    free(text_take(&table));
    struct json_writer writer = ranking_json(&profile->arena, &ranking);
    free(json_finish(&writer, false));
    if (!loop) {
        free(flame_page(&profile->arena, &ranking, "title"));
    }
}

/* A comment comes first, lest a function called PERFILE2 pass for the start of another format. */
static void check_round_trip(struct profile *profile) {
    struct error error;
    struct profile again;
    char *stacks = profile_folded(profile);
    char *text = text_format("#\n%s", stacks);
    free(stacks);
    profile_init(&again);
    REQUIRE(profile_read(&again, scratch_write(scratch_path("folded"), text, strlen(text)), &error),
            error.text);
    REQUIRE(fabs(again.samples - profile->samples) <= 1e-6 * profile->samples, text);
    profile_free(&again);
    free(text);
}

bool target_read(char *bytes, size_t size, struct error *error) {
    struct profile profile;
    profile_init(&profile);
    bool is_read = profile_read(&profile, scratch_write(scratch_path("input"), bytes, size), error);
    if (is_read) {
        present(&profile, NULL);
        present(&profile, "solve");
    }
    if (is_read && profile.samples <= MOST_SAMPLES) {
        check_round_trip(&profile);
    }
    profile_free(&profile);
    return is_read;
}

void target_sow(void) {
    sow_text("main;solve;flux 12\nmain;solve;flux;exp 3\nmain;solve;solve;wrap;flux.part.0 2.5\n");
    sow_text("\xef\xbb\xbf# a comment\r\na.out`main;libm.so.6`pow;sys_read_[k] 7\r\n"
             "[callers unknown];__physics_MOD_solve;ns::f<int>(double) [clone .cold]_[i] 1e3\r\n");
    sow_text("solver  4711 [001]  93.512345:    1001001 cpu-clock:u:\n"
             "\tffffffff81000000 do_syscall_64+0x1 ([kernel.kallsyms])\n"
             "\t    1189 flux+0x20 (inlined)\n"
             "\t    1189 solve+0x20 (/home/me/solver (deleted))\n"
             "  solver.c:12\n"
             "\t    10a4 main+0x44 (/home/me/solver)\n\n"
             "solver 4711/4712 93.6: 5 cycles:\n\t 20 [unknown] ([unknown])\n\n"
             "solver 4711 93.7: PERF_RECORD_EXIT\n"
             "solver 4711 93.8: 7 cpu-clock:u:\n\t 7f00 exp@@GLIBC_2.29+0x8 (/lib/libm.so.6)\n");
}
