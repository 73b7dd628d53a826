"""Replacing a function of a program that is running."""

import unittest

from running import PHASM, RunTest, calls_seen

FURTHER = PHASM.parent / "agent_further"
# It has an agent of its own, and a console would bring a second.
ALONE = ["env", "-u", "LD_PRELOAD", "PHASM_CONSOLE=0", FURTHER]


class Further(RunTest):
    def test_threads_go_on_through_each_new_patch(self):
        settings = {"PHASM_CALL_MODE": "add_7=summary"}
        output, errors = self.under_phasm(["--console"], *ALONE, settings=settings)
        names = [f"add_{n}" for n in range(8)]
        expected = [f"{name}: assumed from the debug information" for name in names]
        expected.append("cannot replace add_0: it is replaced already")
        expected.append(
            f"cannot replace add_8: no loaded file defines it: {FURTHER} has no symbol add_8"
        )
        self.assertEqual(output.splitlines(), expected)
        seen = calls_seen(errors)
        self.assertEqual(list(seen), names)
        self.assertIn(f"add_7: {seen['add_7']} calls", errors)
        self.assertNotIn("warning", errors)

    def test_a_further_function_follows_its_library(self):
        library = self.build("libown.so", "library.c", "-shared", "-fPIC")
        output, errors = self.under_phasm(["--console"], *ALONE, library)
        self.assertEqual(output.splitlines()[1:], ["214"] * 3)  # so each is a fresh copy
        self.assertEqual(calls_seen(errors), {"cube": 5})  # all but the first constructor's


if __name__ == "__main__":
    unittest.main()
