"""Too few file descriptors, and a program that has closed its standard ones."""

import unittest
from functools import partial

from harness import RECORDING_MODES, Fault, FaultTest, size

TOO_FEW = "Too many open files; raise ulimit -n"


class TooFew(FaultTest):
    def test_with_none_to_spare_the_original_runs_and_one_line_says_why(self):
        for mode in *RECORDING_MODES, "train", "infer":
            self.prepare_for(mode)
            run = self.host(mode, spare=0)
            self.assertEqual(run.answered, 0)
            self.assertIn(TOO_FEW, run.log)
            # Adapt mode can neither load nor record.
            self.assertLessEqual(run.log.count("\n"), 1 + (mode == "adapt"), run)

    def test_one_is_enough_to_capture_and_to_infer(self):
        for mode in "capture", "validate", "adapt", "infer":
            self.prepare_for(mode)
            run = self.host(mode, spare=1) if mode != "adapt" else self.host(mode, spare=2)
            self.assertEqual(run.log, "")
            self.assertTrue(run.answered > 450 if mode == "infer" else self.kept() == {0: 500})

    def test_any_number_leaves_the_results_right(self):
        for mode, engine in size([], [("train", "auto"), ("infer", "torch")]) + [
            ("explore", "auto")
        ]:
            for spare in range(1, 7):
                self.prepare_for("infer")
                run = self.host(mode, settings={"PHASM_ENGINE": engine}, calls=1500, spare=spare)
                # The rest is from the script that stands in for the command.
                lines = [line for line in run.log.splitlines() if line.startswith("phasm: ")]
                self.assertLessEqual(len(lines), 1, run)
                self.assertIn("Too many open files", lines[0] if lines else TOO_FEW)
                self.assert_all_opens()

    def test_so_does_a_shortage_at_any_moment(self):
        for mode in *RECORDING_MODES, "infer":
            self.prepare_for(mode)
            for run in self.afflicted(partial(self.host, mode, flush=1), "descriptor", 3):
                self.assertEqual(run.status, 0, run)
                self.assert_all_opens()
                for line in run.log.splitlines():
                    self.assertIn(TOO_FEW, line)
                if mode in ("capture", "validate"):
                    self.assertTrue(run.log or self.kept() == {0: 500})

    def test_a_command_does_all_its_work_or_fails(self):
        commands = self.prepare_commands()
        before = self.contents()
        for name in "use", "import", "export":
            self.restore_folder()
            self.phasm(*commands[name])
            done = self.contents()
            for run in self.afflicted(partial(self.phasm, *commands[name]), "descriptor", 4):
                self.assertEqual(self.contents(), before if run.status else done, run)
                if run.status:
                    self.assert_one_line(run, TOO_FEW)

    def test_adapt_mode_loads_a_model_that_it_could_not_open_at_first(self):
        self.store_model()
        options = {"calls": 10, "rounds": 10**6, "nap": 10000}
        self.host("infer", Fault("descriptor", 0))
        last = len(self.fault_log.read_text())
        fault = Fault("descriptor", last, last)
        host = self.start_host("adapt", fault, {"PHASM_LOG": "info"}, **options)
        self.assertIn(TOO_FEW, self.await_line(host.stderr, "model 1 answers from here on"))


class Closed(FaultTest):
    def test_what_the_program_writes_to_a_closed_descriptor_lands_in_no_file(self):
        for mode in *RECORDING_MODES, "infer":
            self.prepare_for(mode)
            self.host(mode, Fault("chatter", 1), {"PHASM_LOG": "info"}, closed=0b111, flush=1)
            self.assert_all_opens()
            for path, contents in self.contents().items():
                self.assertNotIn(b"own output", contents, path)
            if mode not in ("summary", "infer"):
                self.assertEqual(len(self.rows()[0]), 200 if mode == "explore" else 500)

    def test_it_still_trains(self):
        for closed in size([0b111], range(1, 8)):
            self.prepare_for("train")
            self.host("train", settings={"PHASM_LOG": "info"}, calls=1500, closed=closed)
            self.assertGreater(self.host("infer").answered, 400)

    def test_nor_do_the_messages_of_a_command(self):
        commands = self.prepare_commands()
        launcher = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
        for name in "use", "export", "import":
            self.phasm(*commands[name], fault=Fault("chatter", 1), launcher=launcher, status=None)
        self.assertEqual(self.assert_all_opens()["current"]["version"], 1)
        self.assertEqual(self.kept(), {0: 1500, 1: 1500})


if __name__ == "__main__":
    unittest.main()
