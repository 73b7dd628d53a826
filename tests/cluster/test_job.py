"""Ranks capture side by side, and one of them trains. The rows are too few for a model, so each
attempt shows at once, with the count of rows that it found."""

import re
import shutil
import signal
import unittest

import numpy
from harness import PHASM, PROGRAM, JobTest, mpirun

CALLS = 100
FOR_EVER = 1e6  # as PHASM_RANK_WAIT, so that a test fails by its time limit if a rank waits


def attempts(*messages):
    return [int(rows) for rows in re.findall(r"only (\d+) rows were captured", "".join(messages))]


class UnderMpirun(JobTest):
    def job(self, *deeds, calls=CALLS, mode="train", **options):
        words = [*mpirun(len(deeds)), PROGRAM, "mpi", calls, *deeds]
        return self.run_to_end(*words, call_mode=mode, rank_wait=FOR_EVER, **options)[1]

    def test_ranks_capture_every_row(self):
        self.job("call", "call", calls=30000, mode="capture")
        rows = self.captured()
        self.assertEqual(len(numpy.unique(rows["x"])), 60000)
        self.assertEqual(numpy.count_nonzero(rows["x"] < 0.5), 30000)
        self.assertEqual([path.name for path in self.data.iterdir()], ["wave"])

    def test_each_job_trains_once_on_all_rows_and_leaves_nothing_behind(self):
        self.assertEqual(attempts(self.job("call", "call", "call", "call")), [4 * CALLS])
        self.assertEqual(attempts(self.job("idle", "free", "call")), [6 * CALLS])
        self.assertEqual([path.name for path in self.data.iterdir()], ["wave"])

    def test_ranks_explore_their_parts_and_train_once(self):
        messages = self.job("call", "call", mode="explore", samples=300)
        self.assertEqual(messages.count("recorded 150 samples"), 2)
        self.assertEqual(attempts(messages), [300])
        slices = numpy.sort(numpy.floor(300 * self.captured()["x"]))
        self.assertEqual(slices.tolist(), list(range(300)))

    def test_the_parts_that_ranks_explore_make_one_design(self):
        messages = self.job("call", "call", calls=1, mode="explore", samples=300, workers=1)
        self.assertEqual(attempts(messages), [300])
        for name in "x", "y":  # a Latin hypercube has one sample in each stratum
            strata = numpy.sort(numpy.floor(300 * self.captured()[name]).clip(0, 299))
            numpy.testing.assert_array_equal(strata, numpy.arange(300))

    def test_one_csv_file_has_the_rows_of_all(self):
        self.job("call", "call", mode="DumpTrainingData")
        lines = (self.home / "training_captures.csv").read_text().splitlines()
        self.assertEqual(len(lines), 1 + 2 * CALLS)

    def test_a_rank_that_fails_does_not_wait_for_those_that_wait_for_it(self):
        # The other rank may yet end, and train, before mpirun kills it.
        self.assertIn(attempts(self.job("quit", "call", succeeds=False)), ([], [2 * CALLS]))


class OneAtATime(JobTest):
    def rank(self, rank, deed, ranks=2, **settings):
        settings = {"call_mode": "train", "rank_wait": FOR_EVER, "job": "a", **settings}
        deeds = [deed] * ranks
        process = self.start(PROGRAM, rank, CALLS, *deeds, rank=f"{rank}/{ranks}", **settings)
        while deed in ("hold", "late") and process.stdout.readline() not in ("holding\n", ""):
            pass
        return process

    def end(self, process):
        return self.finish(process)[1]

    def test_the_last_to_end_trains_and_the_first_says_so(self):
        slow = self.rank(0, "hold")
        messages = self.end(self.rank(1, "call"))
        self.assertIn("the last of the job's 2 ranks to end will train", messages)
        self.assertEqual(attempts(messages), [])
        self.assertEqual(attempts(self.end(slow)), [2 * CALLS])

    def test_ranks_that_end_together_train_once(self):
        ranks = [self.rank(rank, "hold", 8) for rank in range(8)]
        for process in ranks:
            process.stdin.close()
        self.assertEqual(attempts(*(process.stderr.read() for process in ranks)), [8 * CALLS])

    def test_a_rank_that_has_yet_to_call_is_waited_for(self):
        late = self.rank(0, "late")
        early = self.rank(1, "call")
        early.stdout.readline()
        self.assertEqual(attempts(self.end(late), self.end(early)), [2 * CALLS])

    def test_the_wait_has_an_end_and_a_later_rank_trains_again(self):
        messages = self.end(self.rank(1, "call", rank_wait=0.1))
        self.assertIn("1 of the job's 2 ranks did not report", messages)
        self.assertEqual(attempts(messages, self.end(self.rank(0, "call"))), [CALLS, 2 * CALLS])

    def test_a_rank_that_was_killed_is_not_waited_for(self):
        victim = self.rank(0, "hold")
        victim.send_signal(signal.SIGKILL)
        victim.wait()
        messages = self.end(self.rank(1, "call"))
        self.assertIn("1 of the job's 2 ranks died", messages)
        self.assertEqual(attempts(messages), [2 * CALLS])
        self.assertFalse((self.data / ".jobs").exists())

    def test_a_rank_on_another_host_is_left_to_train_and_stops_no_later_job(self):
        roll = self.data / ".jobs/0000000000000000-2/wave.roll"
        roll.mkdir(parents=True)
        (roll / "0-running-0123456789abcdef-4194305-0").touch()
        self.assertEqual(attempts(self.end(self.rank(1, "call", job=""))), [])
        slow = self.rank(1, "hold", job="")
        messages = self.end(self.rank(0, "call", job="")), self.end(slow)
        self.assertEqual(attempts(*messages), [3 * CALLS])

    def test_two_jobs_in_one_folder_each_train(self):
        other = self.rank(0, "hold", job="b")
        first = self.rank(0, "hold")
        self.assertEqual(attempts(self.end(self.rank(1, "call")), self.end(first)), [3 * CALLS])
        self.assertEqual(
            attempts(self.end(self.rank(1, "call", job="b")), self.end(other)), [4 * CALLS]
        )

    def test_a_batch_script_is_a_lone_process(self):
        batch = {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 16}
        messages = self.run_to_end(
            PROGRAM, 0, CALLS, "call", call_mode="train", rank_wait=FOR_EVER, **batch
        )[1]
        self.assertEqual(attempts(messages), [CALLS])


class Refusals(JobTest):
    def test_without_mpi_the_command_says_so(self):
        bare = self.home / "bin/phasm"
        bare.parent.mkdir()
        shutil.copy(PHASM, bare)
        messages = self.run_to_end(*mpirun(2), bare, "train", succeeds=False)[1]
        self.assertIn("built without MPI; install libopenmpi-dev", messages)

    def test_ranks_that_mpi_cannot_reach_do_not_train(self):
        messages = self.run_to_end(PHASM, "train", rank="1/2", succeeds=False)[1]
        self.assertRegex(messages, r"\Aphasm: cannot share the work among ranks: .*\n\Z")


if __name__ == "__main__":
    unittest.main()
