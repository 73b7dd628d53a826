"""Replacing a function of a program that is running."""

import unittest

from running import PHASM, RunTest, calls_seen

FURTHER = PHASM.parent / "agent_further"


class Further(RunTest):
    def test_threads_go_on_through_each_new_patch(self):
        settings = {"PHASM_CALL_MODE": "add_7=summary"}
        output, errors = self.under_phasm(["--console"], FURTHER, settings=settings)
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


if __name__ == "__main__":
    unittest.main()
