/* Settings as people type them. */
#include "base/settings.h"
#include "base/text.h"
#include "support/assertions.h"

#include <stdlib.h>
#include <string.h>

static struct error error;
static struct settings settings;

static bool read_with(const char *name, const char *value) {
    setenv(name, value, 1);
    bool valid = settings_read(&settings, &error);
    unsetenv(name);
    return valid;
}

TEST(modes_are_read_in_any_case_and_under_their_published_names) {
    static const struct {
        const char *list;
        phasm_mode mode;
    } cases[] = {
        {" ", PHASM_MODE_ORIGINAL},
        {"NotSet", PHASM_MODE_ORIGINAL},
        {"UseOriginal", PHASM_MODE_ORIGINAL},
        {" Capture\r\n", PHASM_MODE_CAPTURE},
        {"DumpTrainingData", PHASM_MODE_CAPTURE},
        {"TRAINMODEL", PHASM_MODE_TRAIN},
        {"usemodel", PHASM_MODE_INFER},
        {"infer,kinetics=capture", PHASM_MODE_CAPTURE},
        {"Kinetics = train; infer,", PHASM_MODE_TRAIN},
        {"infer,kinetic=capture", PHASM_MODE_INFER},
        {"other=infer", PHASM_MODE_ORIGINAL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        phasm_mode mode;
        assert_true(read_with("PHASM_CALL_MODE", cases[i].list));
        settings_mode(&settings, "kinetics", &mode);
        assert_int_equal(mode, cases[i].mode);
    }
}

TEST(sizes_devices_and_numbers_are_read) {
    assert_true(read_with("PHASM_CAPTURE_LIMIT", "1.5 gb") && settings.capture_limit == 3U << 29);
    assert_true(read_with("PHASM_CAPTURE_LIMIT", "1000") && settings.capture_limit == 1000);
    assert_true(read_with("PHASM_DEVICE", " CUDA:1 "));
    assert_string_equal(settings.device, "cuda:1");
    assert_true(read_with("PHASM_TRAIN_STEPS", "1e4") && settings.train_steps == 10000);
    assert_true(read_with("PHASM_TOLERANCE", "0.5 %") && settings.tolerance == 0.005);
    assert_true(read_with("PHASM_AUDIT", "0") && settings.audit == 0);
    assert_true(read_with("PHASM_RANK_WAIT", "2") && settings.rank_wait_seconds == 2 &&
                settings.rank_timeout_seconds == 600);
    assert_true(read_with("PHASM_RANK_TIMEOUT", "2") && settings.rank_wait_seconds == 30 &&
                settings.rank_timeout_seconds == 2);
    assert_true(read_with("PHASM_STRICT", "Yes") && settings.strict);
    assert_true(read_with("PHASM_ENGINE", "Torch") && settings.engine == ENGINE_TORCH);
}

TEST(a_bad_value_is_named_and_leaves_the_default) {
    static const char *const cases[][2] = {
        {"PHASM_CALL_MODE", "infer,train"},
        {"PHASM_CALL_MODE", "=infer"},
        {"PHASM_CALL_MODE", "a=infer,b"},
        {"PHASM_TRAIN_SECONDS", "2,5"},
        {"PHASM_TRAIN_SECONDS", "0"},
        {"PHASM_TRAIN_SECONDS", "nan"},
        {"PHASM_TRAIN_STEPS", "-1"},
        {"PHASM_SEED", "1.5"},
        {"PHASM_CAPTURE_LIMIT", "1e30"},
        {"PHASM_CAPTURE_LIMIT", "5 rows"},
        {"PHASM_DEVICE", "cuda:"},
        {"PHASM_DEVICE", "gpu"},
        {"PHASM_ENGINE", "onnx"},
        {"PHASM_STRICT", "2"},
        {"PHASM_PROMISE", "99"},
        {"PHASM_PROMISE", "1"},
        {"PHASM_AUDIT", "0,1"},
        {"PHASM_LOG", "loud"},
        {"PHASM_RANK_WAIT", "soon"},
        {"PHASM_RANK_TIMEOUT", "0"},
        {"PHASM_RANK", "2/2"},
        {"PHASM_RANK", "1"},
        {"PHASM_RANK", "0/99999999999"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        phasm_mode mode;
        assert_false(read_with(cases[i][0], cases[i][1]));
        assert_contains(error.text, cases[i][0]);
        settings_mode(&settings, "a", &mode);
        assert_true(mode == PHASM_MODE_ORIGINAL && settings.train_seconds == 60 &&
                    !settings.strict);
    }
}

/* From words such as "A=1 B=2". */
static struct launch job_with(const char *variables) {
    char *copy = strdup(variables);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        putenv(word);
    }
    assert_true(settings_read(&settings, &error));
    clearenv();
    free(copy);
    return settings.job;
}

#define SBATCH "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=16"
#define SRUN "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"
#define MPIRUN "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=5 PMIX_NAMESPACE=41"

TEST(the_innermost_launcher_tells_the_rank) {
    static const struct {
        const char *variables;
        uint32_t rank, ranks;
    } cases[] = {
        {"A=1", 0, 1},
        {SBATCH, 0, 1},
        {SRUN, 1, 2},
        {SRUN " PMIX_RANK=1", 1, 2},
        {SRUN " SLURM_PTY_PORT=4000", 0, 1},
        {MPIRUN, 5, 8},
        {SRUN " " MPIRUN, 5, 8},
        {SRUN " PMI_RANK=3 PMI_SIZE=4", 3, 4},
        {"PMI_RANK=4 PMI_SIZE=4", 0, 1},
        {"PMI_RANK=-1 PMI_SIZE=4", 0, 1},
        {"PMIX_RANK=3", 0, 1},
        {MPIRUN " PHASM_RANK=0/1", 0, 1},
        {SBATCH " PHASM_RANK=2/3", 2, 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launch job = job_with(cases[i].variables);
        assert_int_equal(job.rank, cases[i].rank);
        assert_int_equal(job.ranks, cases[i].ranks);
    }
}

TEST(ranks_share_an_identity_and_jobs_do_not) {
    assert_int_equal(job_with(SBATCH).identity, 0);
    assert_int_equal(job_with(SRUN).identity, job_with(SRUN " SLURM_PROCID=0").identity);
    assert_int_not_equal(job_with(SRUN).identity, job_with(SRUN " SLURM_STEP_ID=1").identity);
    assert_int_not_equal(job_with(MPIRUN).identity, job_with(MPIRUN " PMIX_NAMESPACE=4").identity);
    assert_int_equal(job_with("PHASM_RANK=0/2 PHASM_JOB=a").identity,
                     job_with(MPIRUN " PHASM_JOB=a").identity);
    assert_int_not_equal(job_with("PHASM_RANK=0/2 PHASM_JOB=a").identity,
                         job_with("PHASM_RANK=0/2 PHASM_JOB=b").identity);
}

TEST(the_launcher_may_tell_how_many_ranks_share_the_host) {
    assert_int_equal(job_with(MPIRUN).ranks_here, 0);
    assert_int_equal(job_with(MPIRUN " OMPI_COMM_WORLD_LOCAL_SIZE=4").ranks_here, 4);
    assert_int_equal(job_with(MPIRUN " OMPI_COMM_WORLD_LOCAL_SIZE=99999999999").ranks_here, 0);
    assert_int_equal(job_with("PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=2").ranks_here, 2);
    assert_int_equal(job_with(SRUN " SLURM_STEP_TASKS_PER_NODE=16(x3),8").ranks_here, 16);
}

int main(void) {
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_are_read_in_any_case_and_under_their_published_names),
        cmocka_unit_test(sizes_devices_and_numbers_are_read),
        cmocka_unit_test(a_bad_value_is_named_and_leaves_the_default),
        cmocka_unit_test(the_innermost_launcher_tells_the_rank),
        cmocka_unit_test(ranks_share_an_identity_and_jobs_do_not),
        cmocka_unit_test(the_launcher_may_tell_how_many_ranks_share_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
