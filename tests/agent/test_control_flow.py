"""Threads, recursion, forks, and originals that do not return."""

import shutil
import unittest

from running import INFER, RunTest, calls_seen, replacing


class ControlFlow(RunTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.scenes = cls.build("scenes", "scenes.c", "-pthread", "-lm")

    def test_threads_share_a_static_function(self):
        self.assertEqual(
            self.assert_unharmed(["square"], self.scenes, "threads"), {"square": 20000}
        )
        self.assertEqual(
            sorted(self.captures("square")), sorted([[x, x * x] for x in range(5000)] * 4)
        )
        output, _ = self.under_phasm(replacing("square"), self.scenes, "threads", settings=INFER)
        self.assertEqual(list(map(float.fromhex, output.split())), [sum(range(1, 5001))] * 4)

    def test_a_deep_recursion_is_captured_near_its_top_and_fits_the_stack(self):
        seen = self.assert_unharmed(["sum_to"], self.scenes, "recursion")
        self.assertEqual(seen, {"sum_to": 4 + 100001})
        tops = [*range(4), *range(100001 - 16, 100001)]
        self.assertEqual(self.captures("sum_to"), [[n, n * (n + 1) / 2] for n in tops])

    def test_a_forked_child_is_counted_and_captured(self):
        self.assertEqual(self.assert_unharmed(["square"], self.scenes, "forks"), {"square": 3})
        self.assertEqual(sorted(self.captures("square")), [[1, 1], [2, 4], [3, 9]])

    def test_longjmp_leaves_the_original(self):
        seen = self.assert_unharmed(["leave_if_odd"], self.scenes, "jumps")
        self.assertEqual(seen, {"leave_if_odd": 100})
        self.assertEqual(self.captures("leave_if_odd"), [[n, n / 2] for n in range(0, 100, 2)])

    def test_errno_rounding_and_flags_are_the_originals(self):
        self.assertEqual(self.assert_unharmed(["divide"], self.scenes, "state"), {"divide": 4})

    def test_the_program_has_no_descriptor_of_phasms(self):
        self.assertEqual(
            self.assert_unharmed(["square"], self.scenes, "descriptors"), {"square": 1}
        )

    def test_a_program_at_a_fixed_address_with_marked_entries(self):
        flags = ["-no-pie", "-fno-pie", "-fcf-protection=full", "-pthread", "-lm"]
        program = self.build("fixed", "scenes.c", *flags)
        self.assertEqual(self.assert_unharmed(["square"], program, "forks"), {"square": 3})

    def test_exceptions_and_the_end_of_a_thread_unwind_through_the_stub(self):
        for compiler in ["g++", "clang++"]:
            with self.subTest(compiler=compiler):
                program = self.build("throwing", "throwing.cpp", "-pthread", compiler=compiler)
                seen = self.assert_unharmed(["physics::halve"], program)
                self.assertEqual(seen, {"physics.halve": 41})
                rows = self.captures("physics.halve")
                self.assertEqual(rows, [[x, x / 2] for x in range(0, 40, 2)])
                shutil.rmtree(self.data)

        # A worker whose sample throws must not go on with the program.
        options = ["--replace", "physics::halve", "--binding", self.binding("h", ["x"], ["return"])]
        settings = {"PHASM_CALL_MODE": "explore", "PHASM_ROUNDS": "0", "PHASM_SAMPLES": "10"}
        output, errors = self.under_phasm(options, program, settings=settings)
        self.assertEqual(output, self.alone(program))
        self.assertEqual(calls_seen(errors), {"physics.halve": 41})
        self.assertEqual(
            [x > 0 and y == x / 2 for x, y in self.captures("physics.halve")], [True] * 5
        )


if __name__ == "__main__":
    unittest.main()
