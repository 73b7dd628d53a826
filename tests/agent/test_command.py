"""What passes through phasm run, and what it reports."""

import os
import select
import signal
import stat
import unittest
from pathlib import Path

from running import CAPTURE, PHASM, RunTest, calls_seen, replacing

SQUARE = replacing("square")


class Command(RunTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.scenes = cls.build("scenes", "scenes.c", "-pthread", "-lm")

    def start_echo(self, options=SQUARE, **more):
        process = self.start([PHASM, "run", *options, "--", self.scenes, "echo"], **more)
        process.stdin.write("3\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "9\n")
        return process

    def test_streams_and_status_pass_through(self):
        output, errors = self.under_phasm(SQUARE, self.scenes, "echo", given="2\n3\n", status=7)
        self.assertEqual(output, "4\n9\n")
        self.assertIn("phasm: square: assumed from the debug information\n", errors)
        self.assertTrue(errors.endswith("no more\nphasm: square: saw 2 calls\n"), errors)

    def test_a_stream_ends_when_the_program_closes_it(self):
        process = self.start([PHASM, "run", *SQUARE, "--", "sh", "-c", "exec >&-; read line"])
        self.assertTrue(select.select([process.stdout], [], [], 60)[0])
        self.assertEqual(os.read(process.stdout.fileno(), 1), b"")
        self.finish(process, given="\n")

    def test_a_signal_reaches_the_program_and_ends_both(self):
        for send in (os.kill, os.killpg):
            process = self.start_echo(start_new_session=True)
            send(process.pid, signal.SIGTERM)
            process.wait(timeout=60)
            self.assertIn("saw 1 call\n", self.finish(process, -signal.SIGTERM)[1])

    def test_counts_survive_a_kill(self):
        _, errors = self.under_phasm(SQUARE, self.scenes, "crash", status=-signal.SIGKILL)
        self.assertEqual(calls_seen(errors), {"square": 3})

    def test_no_calls_are_a_warning(self):
        _, errors = self.under_phasm(SQUARE, self.scenes, "nothing")
        self.assertIn(f"square: warning: saw no calls in {self.scenes};", errors)

    def test_a_script_may_start_many_programs_from_anywhere(self):
        script = 'cd /; for i in 1 2 3 4 5 6; do "$0" forks & done; wait; cat /dev/null'
        _, errors = self.under_phasm(SQUARE, "bash", "-c", script, self.scenes, settings=CAPTURE)
        self.assertEqual(calls_seen(errors), {"square": 18})
        self.assertEqual(errors.count("assumed from"), 1)
        self.assertEqual(len(self.captures("square")), 18)

    def test_a_refusal_stops_the_program_before_it_begins(self):
        options = replacing("square", "squared")
        output, errors = self.under_phasm(options, self.scenes, "nothing", status=1)
        self.assertEqual(output, "")
        self.assertRegex(errors, r"phasm: cannot replace squared: .*no symbol squared[^\n]*\n\Z")

    def test_unequal_outputs_of_equal_inputs_are_a_warning(self):
        _, errors = self.under_phasm(SQUARE, self.scenes, "drifts", settings=CAPTURE)
        self.assertRegex(
            errors, 'warning: .* in 2 of 2 repeated calls, such as "return" = [46] and'
        )

    def test_the_check_says_how_much_it_saw(self):
        _, errors = self.under_phasm(SQUARE, self.scenes, "forks", settings=CAPTURE)
        self.assertIn("no inputs came twice in 3 captured calls", errors)
        _, errors = self.under_phasm(SQUARE, self.scenes, "forks", settings=CAPTURE)
        self.assertIn("equal inputs gave equal outputs in all 3 repeated calls", errors)

    def test_a_binding_is_for_the_function_before_it(self):
        wrong = self.binding("any", ["y"], ["return"])
        options = [*SQUARE, "--replace", "divide", "--binding", wrong]
        _, errors = self.under_phasm(options, self.scenes, "nothing", status=1)
        self.assertRegex(errors, 'cannot replace divide: .*local "y"')
        self.assertNotIn("cannot replace square", errors)
        options = ["--binding", self.binding("any", ["x"], ["return"]), "--dir", "elsewhere"]
        options += replacing("square", "divide")
        _, errors = self.under_phasm(options, self.scenes, "state", settings=CAPTURE)
        self.assertNotIn("assumed", errors)
        self.assertEqual(os.listdir(self.home / "elsewhere"), ["divide"])

    def test_only_the_user_can_reach_the_socket_and_it_is_removed(self):
        process = self.start_echo(["--console"], settings={"TMPDIR": str(self.home)})
        (folder,) = self.home.glob("phasm-*")
        self.assertEqual(stat.S_IMODE(folder.stat().st_mode), 0o700)
        self.assertTrue(Path(folder, "supervisor").is_socket())
        self.finish(process, 7)
        self.assertFalse(folder.exists())

    def test_wrong_usage_is_explained(self):
        program = ["--", self.scenes, "nothing"]
        many = replacing(*(f"f{i}" for i in range(65)))
        for status, words, cause in [
            (2, program, "give --replace FUNCTION, --console or both"),
            (2, SQUARE, "after --"),
            (2, [*SQUARE, self.scenes], "after --"),
            (2, [*SQUARE, *SQUARE, *program], "square is given twice"),
            (2, ["--console", "--header", "a.h", *program], "need a --replace"),
            (2, [*SQUARE, "--header", "a.h", "--header", "b.h", *program], "given twice"),
            (2, [*replacing("f(int)", "f::int"), *program], "share the surrogate f.int"),
            (2, [*replacing("../"), *program], "not the name of a function"),
            (2, [*many, *program], "at most 64"),
            (1, [*SQUARE, "--header", "a.h", *program], "cannot read a.h"),
            (1, [*SQUARE, "--", "./missing"], "cannot run ./missing"),
        ]:
            with self.subTest(cause=cause):
                output, errors = self.finish(self.start([PHASM, "run", *words]), status)
                self.assertEqual(output, "")
                self.assertIn(cause, errors)


if __name__ == "__main__":
    unittest.main()
