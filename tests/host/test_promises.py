"""An ordinary run: its results, its state, its messages, and faults in its set-up."""

import json
import os
import re
import unittest

from harness import CONDITIONS, ENGINE, IS_SPARING, MODES, WITH_MODEL, HostTest


class Results(HostTest):
    def test_all_is_as_without_phasm_under_traps_rounding_flushing_and_a_decimal_comma(self):
        def check(run, modes):
            self.assert_sound(run, modes)
            for mode in set(modes) - {"original"}:
                counts = re.findall(rf"in_{mode}: (\d+) calls", run.errors)
                printed = sum(call.mode == mode for call in run.calls)
                # Four are left by longjmp, and no later call shows that the first of them is over.
                self.assertIn(counts, ([str(printed + 3)], [str(printed + 4)]), mode)
            if "infer" in modes:
                self.assertRegex(run.errors, rf"{len(run.answers('infer'))} answered by the model")
                self.assertRegex(run.errors, "outside the bounds.*not finite.*guard was unsure")

        self.in_each_mode("plain", "calls", check, threads=2)

    if not IS_SPARING:

        def test_no_condition_changes_an_answer(self):
            def answers(conditions):
                run = self.compare("plain", "calls", ["capture", "infer"], conditions)
                self.assert_sound(run, ["capture", "infer"])
                return [(call.id, call.z) for call in run.answers("infer")]

            usual = answers([])
            for conditions in [CONDITIONS, *([condition] for condition in CONDITIONS)]:
                self.assertEqual(answers(conditions), usual, conditions)

    def test_libtorch_stays_out_of_modes_that_use_no_model(self):
        modes = [mode for mode in MODES if mode not in WITH_MODEL]
        run = self.compare("plain", "two_calls", modes, home=self.new_home(MODES), rounds=0)
        self.assertFalse(run.has_libtorch)

    if ENGINE == "torch":

        def test_training_happens_in_another_process(self):
            run = self.compare("plain", "calls=2000", ["train"], promise=0.5)
            self.assert_sound(run, ["train"])
            self.assertTrue((run.folder("train") / "models" / "1.safetensors").exists(), run.errors)

    else:

        def test_calls_deeper_than_one_that_was_left_by_longjmp_are_timed(self):
            run = self.compare("plain", "deeper_after_jump", ["summary"])
            (summary,) = run.folder("summary").glob("summaries/*.json")
            summary = json.loads(summary.read_text())
            # The jump, a hundred calls, and a recursion, which counts once.
            self.assertEqual(summary["calls"], 102)
            self.assertGreater(summary["timed_calls"], 10)


class Messages(HostTest):
    def assert_fault(self, mode, cause_and_cure, home=None, strictly=True, **settings):
        run = self.compare("plain", "two_calls", [mode], home=home, log="error", **settings)
        self.assertEqual([call.by_original for call in run.calls], ["1", "1"])
        self.assertRegex(run.errors, rf"\Aphasm: [^\n]*{cause_and_cure}[^\n]*\n\Z")
        if strictly:
            run = self.start("plain", "two_calls", [mode], home=home, strict=1, **settings)
            self.assertEqual(run.status, 1)
            self.assertRegex(run.errors, r"\Aphasm: [^\n]*Stopping, since PHASM_STRICT is set.\n\Z")

    def test_no_model(self):
        for mode in ("infer", "validate"):
            self.assert_fault(mode, "PHASM_CALL_MODE=train", self.new_home([]))

    def test_damaged_model(self):
        for mode in WITH_MODEL:
            home = self.new_home([mode])
            os.truncate(home / "phasm-data" / f"in_{mode}" / "models" / "1.safetensors", 2000)
            self.assert_fault(mode, "1.safetensors", home)

    def test_model_of_another_binding(self):
        for mode in WITH_MODEL:
            self.assert_fault(mode, '"w".*capture and train', self.new_home([mode], "w"))

    def test_unknown_mode_or_setting(self):
        self.assert_fault("infer", '"inferr" is not a mode; use original', call_mode="inferr")
        self.assert_fault("capture", "LIMIT=lots: use a size", capture_limit="lots")

    def test_folder_that_cannot_be_made(self):
        for mode in ("capture", "train", "summary", "explore"):
            self.assert_fault(mode, "cannot make the folder /dev/null", dir="/dev/null/data")

    if ENGINE == "torch":

        def test_no_gpu(self):
            for mode in ["infer"] if IS_SPARING else WITH_MODEL:
                self.assert_fault(mode, "no GPU.*use cpu", None, not IS_SPARING, device="cuda:99")

        def test_no_plugin(self):
            for mode in WITH_MODEL:
                self.assert_fault(mode, "cannot load the plugin.*install", plugin_path=__file__)

    def test_original_mode_touches_no_file_and_says_nothing(self):
        run = self.compare("plain", "calls", ["original"], call_mode="")
        self.assertEqual((run.errors, list(run.home.iterdir())), ("", []))

    def test_a_closed_stderr_does_not_kill_the_program(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.compare("plain", "two_calls", ["capture"], errors=writer)


if __name__ == "__main__":
    unittest.main()
