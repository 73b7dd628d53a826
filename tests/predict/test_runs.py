"""A summary times the whole run. Only lower bounds are checked, which no load can break."""

import json
import unittest

from predicting import PredictTest

NAPS, NAP_SECONDS = 5, 0.01


class Runs(PredictTest):
    def summaries(self):
        return [json.loads(path.read_text()) for path in self.data.glob("plain/summaries/*")]

    def test_a_run_is_divided_between_the_original_the_rest_and_waiting(self):
        for mode in ("summary", "capture"):
            self.play("naps", mode)
        self.assertEqual(len(self.summaries()), 2)
        for summary in self.summaries():
            run = summary["run"]
            self.assertEqual((summary["calls"], summary["timed_calls"]), (2 * NAPS, 2 * NAPS - 2))
            self.assertEqual((run["threads"], run["indirect"]), (2, False))
            self.assertAlmostEqual(run["original_seconds"], NAPS * summary["seconds"] / 8)
            self.assertGreater(run["original_seconds"], 0.99 * NAPS * NAP_SECONDS)
            self.assertGreater(run["seconds"], 0.99 * 2 * NAPS * NAP_SECONDS)
            self.assertGreater(run["waiting_seconds"] - run["delayed_seconds"], NAPS * NAP_SECONDS)

    def test_a_recursion_counts_once(self):
        for mode in ("summary", "capture"):
            self.play("recursion", mode)
        counts = [(summary["calls"], summary["timed_calls"]) for summary in self.summaries()]
        self.assertEqual(counts, [(NAPS, NAPS - 1)] * 2)

    def test_a_thread_that_only_sets_up_does_not_share_the_calls(self):
        self.play("delegation", "summary")
        (summary,) = self.summaries()
        self.assertEqual((summary["calls"], summary["run"]["threads"]), (401, 1))

    def test_calls_without_types_are_marked(self):
        self.play("untyped", "summary")
        self.assertEqual([summary["run"]["indirect"] for summary in self.summaries()], [True])

    def test_a_run_with_a_model_is_not_taken_for_the_program_as_it_is(self):
        self.play("plain", "capture")
        self.play("model", "original")
        self.play("plain", "validate")
        self.assertEqual(sorted("run" in summary for summary in self.summaries()), [False, True])


if __name__ == "__main__":
    unittest.main()
