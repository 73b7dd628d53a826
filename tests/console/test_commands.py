"""Each command, on a linked program whose model is off by a known amount."""

import json
import sys
import time
import unittest

from steering import MODEL_BIAS, PHASM, ConsoleTest, read, reply_of, tell, values, write


class Pausing(ConsoleTest):
    def test_a_paused_call_shows_the_model_beside_the_original(self):
        program = self.linked("pause")
        write(program, "add 1.5 2")
        console = self.attach()
        self.assertEqual(self.ask(console, "pause")["thread"], program.pid)
        reply = self.ask(console, "print")
        self.assertEqual(
            reply["values"],
            [
                {"variable": "x", "side": "in", "original": 1.5},
                {"variable": "y", "side": "in", "original": 2},
                {"variable": "sum", "side": "out", "original": 3.5}
                | {"model": 3.5 + MODEL_BIAS, "error": MODEL_BIAS, "tolerances": 0.5},
            ],
        )
        self.assertTrue(reply["answers"])
        self.ask(console, "resume")
        self.assertEqual(read(program), 3.5)
        self.assertIn(f"for `phasm console {program.pid}`", self.finish(program)[1])

    def test_steps_are_counted_and_only_the_paused_call_leaves_its_mode(self):
        program = self.linked("pause", PHASM_CALL_MODE="infer")
        write(program, "\n".join(f"add {x} 0" for x in range(8)))
        console = self.attach()
        seen = []
        for command in ("pause", "pause", "step", "step 4"):
            self.ask(console, command)
            seen.append(values(self.ask(console, "print"))["x", "in"]["original"])
        self.assertEqual(seen, [0, 0, 1, 5])
        self.finish(console)
        expected = [x + (0 if x in seen else MODEL_BIAS) for x in range(8)]
        self.assertEqual([read(program) for _ in range(8)], expected)

    def test_the_rows_of_a_batch_are_stepped_singly(self):
        program = self.linked("pause")
        write(program, "batch")
        output, _ = self.commands("pause", "step 3", "print sum")
        self.assertRegex(output, r"\nsum +out +6\b")
        self.assertEqual(read(program), 56)

    def test_arrays_inouts_and_large_integers_are_printed_exactly(self):
        program = self.linked("pause")
        write(program, "fill")
        console = self.attach()
        self.ask(console, "pause")
        reply = self.ask(console, "print")
        self.assertEqual(values(reply)["count", "in"]["original"], str(2**63 - 2))
        self.assertIn("items has 20 elements; `print items` shows more", reply["message"])
        self.assertIn("only the original answers fill: it has no model yet", reply["message"])
        items = self.ask(console, "print items")["values"]
        self.assertEqual(
            [(row["variable"], row["original"]) for row in items],
            [(f"items[{i}]", i / 2) for i in range(20)],
        )

    def test_json_has_every_bit_of_a_double(self):
        program = self.linked("pause")
        numbers = [1.6352608100353312, sys.float_info.max]
        write(program, f"add {numbers[0]!r} {numbers[1]!r}")
        console = self.attach()
        self.ask(console, "pause")
        rows = self.ask(console, "print")["values"]
        self.assertEqual([row["original"] for row in rows[:2]], numbers)

    def test_a_selection_lets_other_surrogates_pass(self):
        program = self.linked("pause")
        write(program, "fill\nadd 1 1\nfill\nadd 2 2\nadd 3 3\nfill")
        console = self.attach()
        for command in ("pause", "step"):
            self.ask(console, command)
        self.ask(console, "select add")
        self.ask(console, "step 2")
        self.assertEqual(values(self.ask(console, "print"))["x", "in"]["original"], 3)
        self.ask(console, "select fill")
        self.assertEqual(self.ask(console, "pause")["surrogate"], "fill")

    def test_all_threads_wait_and_go_on(self):
        program = self.linked()
        tell(program, "spin")
        console = self.attach()
        for _ in range(30):
            self.ask(console, "step 5")
            row = values(self.ask(console, "print"))
            self.assertEqual(row["sum", "out"]["original"], row["x", "in"]["original"] + 1)
        before = tell(program, "calls")
        time.sleep(0.2)
        # Each of the other two may have been past the gate.
        self.assertLessEqual(tell(program, "calls"), before + 2)
        self.ask(console, "wait 100")
        self.assertGreaterEqual(tell(program, "calls"), before + 100 - 3)
        self.assertFalse(self.ask(console, "list")["paused"])
        tell(program, "join")
        self.finish(program)

    def test_calls_that_waited_have_the_mode_that_was_set_meanwhile(self):
        program = self.linked(PHASM_CALL_MODE="infer")
        tell(program, "spin")
        console = self.attach()
        self.ask(console, "step 20")
        time.sleep(0.2)  # for the other threads to come to their next calls
        answered = self.ask(console, "counters")["counters"]["answered"]
        self.ask(console, "mode original")
        self.ask(console, "resume")
        tell(program, "join")
        self.assertEqual(self.ask(console, "counters")["counters"]["answered"], answered)


class Changing(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.program = self.linked(PHASM_CALL_MODE="original", PHASM_STRICT="1")
        tell(self.program, "add 0 0")

    def test_a_mode_outranks_the_environment_and_outlives_the_console(self):
        self.assertEqual(self.commands("mode infer")[0], "add is in infer mode\n")
        self.assertEqual(tell(self.program, "add 1 2"), 3 + MODEL_BIAS)
        self.assertRegex(self.commands("list")[0], r"\nadd +infer +0 +1 +1 +0 +0\n")
        self.commands("mode original")
        self.assertEqual(tell(self.program, "add 1 2"), 3)

    def test_captures_are_on_disk_once_the_mode_has_changed(self):
        self.commands("mode capture")
        for x in range(3):
            tell(self.program, f"add {x} 0")
        self.commands("mode original")
        self.assertIn("3 rows", self.finish(self.start([PHASM, "info", "add"]))[0])

    def test_bounds_hold_at_once(self):
        console = self.attach()
        for command in ("mode infer", "bounds x 0 1", "bounds sum -inf 5"):
            self.ask(console, command)
        results = [tell(self.program, f"add {x} {y}") for x, y in [(1, 2), (2, 2), (1, 4)]]
        self.assertEqual(results, [3 + MODEL_BIAS, 4, 5])
        counters = self.ask(console, "counters")["counters"]
        self.assertEqual(
            {name: count for name, count in counters.items() if count},
            {"calls": 3, "answered": 2, "fallbacks": 1, "fallback_bounds": 1},
        )

    def test_a_tolerance_is_what_calls_are_judged_by(self):
        self.commands("mode validate")
        tell(self.program, "add 1 2")
        self.commands("tolerance sum 0.025 2.5%")
        tell(self.program, "add 1 2")
        output, _ = self.commands("counters")
        self.assertRegex(output, r"audited +2\nout_of_tolerance +1\n.* 2.5 tolerances")

    def test_ranges_show_what_was_seen_and_set(self):
        self.commands("mode summary", "bounds y -1 inf")
        for x, y in [(1, 2), (-3, 8)]:
            tell(self.program, f"add {x} {y}")
        rows = json.loads(self.console("--json", "-c", "ranges")[0])["ranges"]
        self.assertEqual([row["seen"] for row in rows], [[-3, 1], [2, 8], [3, 5]])
        self.assertEqual([row.get("bounds") for row in rows], [None, [-1, "inf"], None])
        self.assertEqual(rows[2]["absolute"], 0.5)
        tell(self.program, "add 2460000.5 2")
        self.assertIn(" -3 to 2460000.5", self.commands("ranges")[0])

    def test_time_counts_the_calls_that_the_model_would_answer(self):
        self.commands("bounds x 0 4.5", "tolerance sum 0.125")
        console = self.attach()
        write(console, "pause")
        write(self.program, "spin")
        reply_of(console)
        reply = self.ask(console, "time 300")
        self.assertEqual((reply["calls"], reply["worst_error"]), (300, 2))
        self.assertEqual(reply["out_of_tolerance"], reply["answered"])
        self.assertAlmostEqual(reply["answered"], 150, delta=15)  # half of each thread's ten
        self.assertGreater(min(reply["original_seconds"], reply["model_seconds"]), 0)
        self.assertTrue(self.ask(console, "list")["paused"])

    def test_a_command_that_cannot_be_done_says_why_and_changes_nothing(self):
        tell(self.program, "fill")
        for lines, cause in [
            (["mode capture"], "several surrogates; choose one, as in `select add`"),
            (["select nothing"], 'there is no surrogate "nothing"'),
            (["select fill", "mode infer"], "fill stays in original mode: "),
            (["select fill", "time"], "fill: "),
            (["select fill", "use 3"], "model 3"),
            (["select fill", "rollback"], "has loaded no stored model"),
            (["select add", "print"], "the program is running"),
            (["select add", "bounds z 0 1"], 'add has no variable "z"'),
            (["select add", "tolerance x 1"], '"x" is no output'),
            (["select fill", "train other"], "`select` chooses the surrogate"),
            (["select fill", "train --nonsense"], "there is no option --nonsense"),
            (["replace sin"], "start the program with `phasm run --console`"),
        ]:
            with self.subTest(lines):
                output, errors = self.commands(*lines, "mode capture", status=1)
                self.assertEqual(output, "")
                self.assertIn(cause, errors)
        self.assertEqual(tell(self.program, "add 1 2"), 3)
        self.finish(self.program)


class Scripts(ConsoleTest):
    def test_a_script_reads_alike_however_it_was_saved(self):
        tell(self.linked(), "add 0 0")
        lines = ["# a comment", "", "  MODE Summary  # another", "bounds 'x' 0 1e0", "oops", "list"]
        for start, end in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            (self.home / "script").write_bytes((start + end.join(lines)).encode())
            output, errors = self.console("--script", "script", status=1)
            self.assertEqual(output, "add is in summary mode\nx is bounded from 0 to 1\n")
            self.assertIn('phasm: script:5: there is no command "oops"', errors)

    def test_quit_ends_a_script_and_json_has_a_line_for_each_command(self):
        self.linked()
        output, _ = self.console("--json", given="help\nhelp step\nlist\nquit\noops\n")
        self.assertEqual([json.loads(line)["ok"] for line in output.splitlines()], [True] * 3)
        output, _ = self.console("--json", "-c", "print", status=1)
        self.assertIn("no surrogate yet", json.loads(output)["error"])

    def test_bad_input_is_refused(self):
        self.linked()
        for status, words, given, cause in [
            (2, ["-c", "list", "-c", "step 0"], None, "not a whole number from 1"),
            (2, ["-c", "list", "--script", "x"], None, "not both"),
            (1, ["--script", "missing"], None, "cannot read missing"),
            (1, ["--script", "."], None, "cannot read ."),
            (1, [], "list" + " " * 10**5 + "x", "stdin:1: a line may have at most 4096 bytes"),
            (1, [], "l\0i\0s\0t\0", "save the script as UTF-8"),
        ]:
            with self.subTest(cause):
                output, errors = self.console(*words, status=status, given=given)
                self.assertEqual(output, "")
                self.assertIn(cause, errors)


if __name__ == "__main__":
    unittest.main()
