/* The table of launchers. The innermost comes first: ranks that mpirun starts within a Slurm job
 * also inherit the variables of the step that started its daemons. */
#include "base/launch.h"

#include "base/text.h"

#include <string.h>

static const struct launcher_variables {
    enum launcher launcher;
    const char *rank;
    const char *ranks;
    const char *unless; /* set where the others are no rank's */
    const char *names[4];
    const char *ranks_here; /* begins with the number: Slurm writes "16(x3),8" */
} launchers[] = {
    /* Open MPI 4 numbers jobs with 16 bits, but also gives each a random key. */
    {LAUNCHER_OPEN_MPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     .names = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     .ranks_here = "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {LAUNCHER_PMI, "PMI_RANK", "PMI_SIZE", "SLURM_PTY_PORT",
     .names = {"PMI_JOBID", "PALS_APID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"},
     .ranks_here = "MPI_LOCALNRANKS"},
    /* A batch script has SLURM_PROCID and SLURM_NTASKS too, but only a step of srun has its own
     * count. The shell of `srun --pty` is one task that works alone. */
    {LAUNCHER_SLURM, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_PTY_PORT",
     .names = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     .ranks_here = "SLURM_STEP_TASKS_PER_NODE"},
};

/* Returns what follows the number, or null. */
static const char *parse_whole(const char *text, uint32_t *number) {
    text += strspn(text, " \t");
    size_t digits = strspn(text, "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits; i++) {
        *number = *number * 10 + (uint32_t)(text[i] - '0');
        if (*number > LAUNCH_MOST_RANKS) {
            return NULL;
        }
    }
    return digits > 0 ? text + digits + strspn(text + digits, " \t\r\n") : NULL;
}

static bool is_whole(const char *text, uint32_t *number) {
    const char *rest = text ? parse_whole(text, number) : NULL;
    return rest && *rest == '\0';
}

bool launch_parse(const char *value, struct launch *launch) {
    struct launch given = {.launcher = LAUNCHER_USER};
    const char *rest = parse_whole(value, &given.rank);
    if (!rest || *rest != '/' || !is_whole(rest + 1, &given.ranks) || given.rank >= given.ranks) {
        return false;
    }
    *launch = given;
    return true;
}

void launch_add_name(struct launch *launch, const char *name) {
    if (name && launch->ranks > 1) {
        launch->identity = text_hash(launch->identity, name);
    }
}

static struct launch find_launcher(const char *(*variable)(const char *name)) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const struct launcher_variables *known = &launchers[i];
        struct launch launch = {.launcher = known->launcher};
        if (is_whole(variable(known->rank), &launch.rank) &&
            is_whole(variable(known->ranks), &launch.ranks) && launch.rank < launch.ranks &&
            !(known->unless && variable(known->unless))) {
            for (size_t k = 0; k < COUNT_OF(known->names) && known->names[k]; k++) {
                launch_add_name(&launch, variable(known->names[k]));
            }
            const char *here = variable(known->ranks_here);
            if (here && !parse_whole(here, &launch.ranks_here)) {
                launch.ranks_here = 0;
            }
            return launch;
        }
    }
    return (struct launch){.ranks = 1};
}

struct launch launch_find(const char *(*variable)(const char *name)) {
    struct launch launch = find_launcher(variable);
    launch.has_pmix = variable("PMIX_RANK") && !variable("SLURM_PTY_PORT");
    if (launch.has_pmix && launch.launcher == LAUNCHER_NONE) {
        launch.launcher = LAUNCHER_PMIX;
    }
    return launch;
}
