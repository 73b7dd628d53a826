"""Real models from jobs: trained by the last rank, or by all ranks of `phasm train`."""

import json
import os
import re
import signal
import unittest
from pathlib import Path

import numpy
from harness import PHASM, PROGRAM, JobTest, mpirun

CALLS = 3000
STEPS = 600
SMALL = ["--layers", 2, "--width", 16]


def own_lines(messages):
    return [line for line in messages.splitlines() if line.startswith("phasm: ")]


class Training(JobTest):
    def capture(self, calls=CALLS):
        for rank in range(2):
            self.run_to_end(PROGRAM, rank, calls, "call", "call", call_mode="capture")

    def train(self, ranks, *words, **settings):
        """Returns the report and the messages."""
        launcher = mpirun(ranks) if ranks > 1 else []
        output, messages = self.run_to_end(
            *launcher, PHASM, "train", "wave", "--json", *words, **settings
        )
        return json.loads(output)["surrogates"][0]["report"], messages

    def error_on_fresh_inputs(self):
        """In tolerances, over the whole of x, where the model must answer nearly every call."""
        words = self.run_to_end(PROGRAM, 0, 5000, "call", call_mode="infer", audit=0)[0].split()
        self.assertGreater(float(words[1]), 0.95)
        return float(words[3])

    def held_out(self, version):
        return numpy.load(next(self.folder.glob(f"held-out/{version}/*.npy")))

    def test_a_job_in_train_mode_gives_one_model_of_all_its_ranks(self):
        words = [*mpirun(2), PROGRAM, "mpi", CALLS, "call", "call"]
        self.run_to_end(*words, call_mode="train", train_steps=STEPS)
        self.assertEqual(self.models(), ["1"])
        self.assertLess(self.error_on_fresh_inputs(), 0.2)

    def test_a_job_that_explores_gives_one_model(self):
        words = [*mpirun(2), PROGRAM, "mpi", 1, "call", "call"]
        self.run_to_end(*words, call_mode="explore", samples=4000, workers=0, train_steps=STEPS)
        self.assertEqual(self.models(), ["1"])
        self.assertLess(self.error_on_fresh_inputs(), 0.2)

    def test_ranks_train_on_the_rows_of_one_process_and_as_well(self):
        self.capture()
        self.capture(CALLS)  # the same calls again, which other ranks will read
        alone, _ = self.train(1, "--steps", STEPS, *SMALL)
        error_alone = self.error_on_fresh_inputs()
        for version, ranks in (2, 2), (3, 4):  # more than there are layers
            report, messages = self.train(ranks, "--steps", STEPS, *SMALL, log="debug")
            self.assertEqual(self.models()[-1], str(version))
            self.assertEqual(messages.count("trained model"), 1)
            self.assertEqual(report["training"]["ranks"], ranks)
            self.assertEqual(report["rows"], alone["rows"])
            numpy.testing.assert_array_equal(self.held_out(version), self.held_out(1))
            read = [int(rows) for rows in re.findall(r"rank \d has read (\d+) rows", messages)]
            self.assertEqual((len(read), sum(read)), (ranks, 4 * CALLS))
            self.assertLess(max(read), 1.05 * min(read))
            self.assertLess(self.error_on_fresh_inputs(), 1.5 * error_alone)

    def test_a_seed_repeats_and_ranks_hold_more_rows_than_one_process(self):
        self.capture(20000)
        words = ["--steps", STEPS, "--memory", "1M", *SMALL]
        alone, _ = self.train(1, *words)
        errors = []
        for _ in range(2):
            report, _ = self.train(2, *words)
            errors.append(self.error_on_fresh_inputs())
        self.assertGreater(report["rows"]["training"], 1.8 * alone["rows"]["training"])
        self.assertEqual(errors[0], errors[1])
        self.assertIn("starting afresh", self.train(1, *words, "--from", 3)[1])

    def test_one_rank_fine_tunes_and_says_so(self):
        self.capture()
        self.train(1, "--steps", STEPS, *SMALL)
        self.run_to_end(PHASM, "export", "wave", "--torchscript")
        report, messages = self.train(2, "--steps", 20, "--from", "wave.pt")
        self.assertEqual(messages.count("fine-tuned by one rank"), 1)
        self.assertEqual((report["training"]["ranks"], self.models()), (1, ["1", "2"]))

    def test_a_search_goes_on_from_a_model_with_a_budget_in_seconds(self):
        self.capture()
        self.train(1, "--steps", STEPS, *SMALL)
        report, _ = self.train(2, "--seconds", 3, "--from", 1)
        self.assertGreater(len(report["trials"]), 1)
        self.assertLess(self.error_on_fresh_inputs(), 0.2)

    def start_endless(self, **settings):
        """Returns the launcher, and the process number of rank 1 once that has read its rows."""
        self.capture()
        script = 'echo $$ > "pid-${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$@"'
        words = ["sh", "-c", script, "sh", PHASM, "train", "--seconds", 1e6, *SMALL]
        process = self.start(*mpirun(2), *words, log="debug", **settings)
        self.assertTrue(any("rank 1 has read" in line for line in process.stderr))
        return process, int(Path(self.home, "pid-1").read_text())

    def test_a_signal_to_one_rank_stops_all(self):
        process, follower = self.start_endless()
        os.kill(follower, signal.SIGINT)
        self.assertRegex(process.stderr.read(), r"interrupted")

    def test_the_launcher_passes_on_sigusr1(self):
        process, _ = self.start_endless()
        process.send_signal(signal.SIGUSR1)
        self.assertRegex(process.stderr.read(), r"interrupted")

    def test_a_rank_that_dies_ends_all(self):
        process, follower = self.start_endless()
        os.kill(follower, signal.SIGKILL)
        self.finish(process, succeeds=False)
        self.assertEqual(self.models(), [])

    def test_a_rank_that_stalls_is_named_and_ends_all(self):
        process, follower = self.start_endless(rank_timeout=5)
        os.kill(follower, signal.SIGSTOP)
        self.assertIn("rank 1 has not answered for 5 s", process.stderr.read())
        self.assertNotEqual(process.wait(), 0)

    def refusal(self, first, second):
        words = [*mpirun(1), PHASM, "train", *first, ":", "-n", 1, PHASM, "train", *second]
        lines = own_lines(self.run_to_end(*words, succeeds=False)[1])
        self.assertEqual((len(lines), self.models()), (1, []), lines)
        return lines[0]

    def test_a_failure_on_any_rank_is_reported_once(self):
        self.capture(10)
        self.assertIn("only 20 rows were captured", self.refusal([], []))
        self.capture()
        self.assertRegex(self.refusal([], ["--device", "cuda:99"]), "on rank 1, .*cuda")
        self.assertRegex(self.refusal(["wave"], ["other"]), "on rank 1, .*PHASM_RANK=0/1")

    def test_the_launcher_of_another_mpi_is_refused(self):
        self.capture()
        messages = self.run_to_end(PHASM, "train", PMI_RANK=0, PMI_SIZE=2, succeeds=False)[1]
        self.assertIn("cannot reach the ranks of this launcher", messages)
        self.assertEqual(self.models(), [])


if __name__ == "__main__":
    unittest.main()
