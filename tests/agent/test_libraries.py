"""Functions of shared libraries, whenever those are loaded."""

import shutil
import unittest

from running import CAPTURE, INFER, PHASM, RunTest, calls_seen, replacing

GLOBALS = [("global", "scale"), ("global", "shift"), ("thread_local", "bias")]


class Libraries(RunTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shared = ["-shared", "-fPIC"]
        cls.library = cls.build("libown.so", "library.c", *shared, "-Wl,-Bsymbolic-functions")
        cls.bare = cls.build("libbare.so", "library.c", *shared, "-g0")
        cls.linked = cls.build("linked", "linked.c", cls.library)
        cls.opening = cls.build("opening", "opening.c", "-ldl")

    def with_globals(self):
        return ["--binding", self.binding("inner", ["x", *GLOBALS], ["return"])]

    def test_calls_within_a_library_reach_several_surrogates(self):
        outer = [*replacing("outer"), "--binding", self.binding("outer", ["x"], ["return"])]
        seen = self.assert_unharmed(["inner", "cube"], self.linked, options=outer)
        self.assertEqual(seen, {"outer": 2, "inner": 2, "cube": 2})
        self.assertEqual(self.captures("outer"), [[1, 215], [2, 326]])
        self.assertEqual(self.captures("cube"), [[1, 1], [2, 8]])
        output, _ = self.under_phasm(replacing("inner", "cube"), self.linked, settings=INFER)
        self.assertEqual(output.split(), ["4", "6"])

    def test_globals_are_those_that_the_library_sees(self):
        self.assert_unharmed(["inner"], self.linked, options=self.with_globals())
        self.assertEqual(self.captures("inner"), [[1, 3, 11, 200, 214], [2, 3, 12, 300, 318]])

    def test_a_library_that_comes_and_goes_is_replaced_before_its_constructor(self):
        seen = self.assert_unharmed(["cube"], self.opening, *[self.library] * 4)
        self.assertEqual(seen, {"cube": 8})
        rows = [row for x in range(1, 5) for row in ([-1, -1], [x, x**3])]
        self.assertEqual(self.captures("cube"), rows)

    def test_globals_follow_a_library_that_moves(self):
        words = [self.opening, *[self.library] * 4]
        self.assert_unharmed(["inner"], *words, options=self.with_globals())
        rows = [[x, 2, 11, 200, 2 * x + 211] for x in range(1, 5)]
        self.assertEqual(sorted(self.captures("inner")), rows)

    def test_a_library_may_have_a_relative_name(self):
        shutil.copy(self.library, self.home / "with space.so")
        self.assertEqual(
            self.assert_unharmed(["cube"], self.opening, "./with space.so"), {"cube": 2}
        )

    def test_a_refusal_after_the_start_leaves_the_original(self):
        words = [self.opening, self.bare, self.bare]
        output, errors = self.under_phasm(replacing("inner"), *words, settings=CAPTURE)
        self.assertEqual(output, self.alone(*words))
        self.assertEqual(errors.count("cannot replace inner: "), 1)
        self.assertRegex(errors, r"--header.*Calling the original\.\n.*warning: saw no calls")
        strict = {"PHASM_STRICT": "1"}
        output, _ = self.under_phasm(replacing("inner"), *words, settings=strict, status=1)
        self.assertEqual(output, "")

    def test_a_function_that_never_comes_is_a_warning(self):
        words = [self.opening, self.library]
        _, errors = self.under_phasm(replacing("cubed"), *words)
        self.assertRegex(errors, r"\Aphasm: cubed: .* is waiting .* check its spelling")
        self.assertRegex(errors, "cubed: warning: saw no calls, since no file .* no symbol cubed")
        self.under_phasm(replacing("cubed"), *words, settings={"PHASM_STRICT": "1"}, status=1)

    def test_the_other_steps_of_a_script_are_not_ended(self):
        words = ["bash", "-c", '"$0"; exec cat /dev/stdin', self.linked]
        output, errors = self.under_phasm(replacing("cubed"), *words, given="last")
        self.assertEqual(output, self.alone(self.linked) + "last")
        self.assertEqual(errors.count("is waiting"), 1)

        words = ["sh", "-c", '"$0"; "$1"', self.linked, self.build("bare", "linked.c", self.bare)]
        output, errors = self.under_phasm(replacing("inner"), *words)
        self.assertEqual(output, self.alone(*words))
        self.assertRegex(errors, r"cannot replace inner: .*Calling the original")

    def test_threads_that_a_constructor_started_are_held_still(self):
        library = self.build("libearly.so", "early.c", "-shared", "-fPIC", "-pthread")
        program = self.build("early", "linked.c", library)
        output, _ = self.under_phasm(replacing("busy"), program)
        self.assertEqual(output, "1\n2\n")

    def test_a_process_that_outlives_the_command_goes_on(self):
        # It opens its library only at the end of stdin, when the command has gone.
        script = 'exec 3<&0; "$0" - "$1" <&3 & until [ -e waiting ]; do sleep 0.01; done'
        words = ["--", "sh", "-c", script, self.opening, self.library]
        process = self.start([PHASM, "run", *replacing("cube"), *words])
        process.wait(timeout=60)
        output, errors = self.finish(process)
        self.assertEqual(output, "223\n")
        self.assertIn("cannot reach `phasm run`", errors)

    def test_two_files_with_one_function_are_a_warning(self):
        copy = shutil.copy(self.library, self.home / "copy.so")
        _, errors = self.under_phasm(replacing("cube"), self.opening, self.library, copy)
        self.assertRegex(errors, r"warning: \S+libown.so and \S+copy.so both define it")
        self.assertEqual(calls_seen(errors), {"cube": 4})


if __name__ == "__main__":
    unittest.main()
