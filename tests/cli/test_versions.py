"""`phasm use`, and how the other commands follow and list the versions."""

import json
import unittest

from harness import CommandTest
from model_files import MODEL, REPORT, contents, edited, store, trained, with_code


class Versions(CommandTest):
    def setUp(self):
        super().setUp()
        store(self.folder, 2, trained(parent=1))

    def current(self, **options):
        return json.loads(self.phasm("info", "golden", "--json", **options)[0])["current"]

    def test_use_rolls_back_and_changes_no_other_file(self):
        before = contents(self.folder)
        self.assertEqual(self.current(), {"version": 2, "reason": "newest"})
        output, _ = self.phasm("use", "golden", 1, "--json")
        self.assertEqual(json.loads(output), {"name": "golden", "model": 1})
        self.assertEqual(self.current(), {"version": 1, "reason": "chosen"})
        after = contents(self.folder)
        self.assertEqual(
            json.loads(after.pop(self.folder / "models/current.json")),
            {"format": "phasm-current", "version": 1, "model": 1, "newest": 2},
        )
        self.assertEqual(after, before)
        store(self.folder, 3, MODEL)
        self.assertEqual(self.current(), {"version": 3, "reason": "newest"})

    def test_report_and_export_follow_a_choice_and_a_pin(self):
        """Only model 1 has rows."""
        for words in (["report", "golden"], ["export", "golden", "--rows", "held-out"]):
            (self.folder / "models/current.json").unlink(missing_ok=True)
            self.assertIn("rows", self.refusal(1, *words))
            self.phasm(*words, settings={"PHASM_MODEL_VERSION": "golden=1"})
            self.phasm("use", "golden", 1)
            self.phasm(*words)
            pin = {"PHASM_MODEL_VERSION": "9"}
            self.assertIn("there is no model 9", self.refusal(1, *words, settings=pin))

    def test_a_failed_model_is_passed_over_aloud(self):
        store(self.folder, 2, edited(promise_kept="false"))
        self.assertEqual(self.current(), {"version": 1, "reason": "newest", "passed_over": 2})
        self.assertIn("ready, but a later model failed", self.phasm("info")[0])
        self.assertRegex(self.phasm("info", "golden")[0], "Passed over: +model 2, which did not")
        self.assertIn("so model 1 is used", self.phasm("report", "golden")[1])

    def test_use_refuses_what_would_not_answer(self):
        store(self.folder, 3, edited(promise_kept="false"))
        store(self.folder, 4, MODEL[:-1])
        for status, words, cause in [
            (1, [3], "did not keep its promise"),
            (1, [4], "model 4 is"),
            (1, [5], "there is no model 5"),
            (2, [0], "not a version"),
            (2, ["1.5"], "not a version"),
            (2, [], "name a surrogate and a version"),
        ]:
            self.assertIn(cause, self.refusal(status, "use", "golden", *words))
        binding = self.folder / "binding.json"
        binding.write_text(binding.read_text().replace('"absolute": 1,', '"absolute": 0.5,'))
        self.assertIn("tolerance", self.refusal(1, "use", "golden", 1))
        self.assertFalse((self.folder / "models/current.json").exists())

    def test_use_says_when_a_pin_outranks_it(self):
        pin = {"PHASM_MODEL_VERSION": "2"}
        self.assertIn("still pins model 2", self.phasm("use", "golden", 1, settings=pin)[1])
        self.assertEqual(self.current(settings=pin), {"version": 2, "reason": "pinned"})

    def test_a_bad_choice_file_is_reported_and_can_be_replaced(self):
        good = {"format": "phasm-current", "version": 1, "model": 1, "newest": 2}
        edits = [{"version": 2}, {"model": 0}, {"model": 3}, {"newest": 2**32 + 2}, {"modle": 1}]
        for text in ["", "[]", *(json.dumps({**good, **edit}) for edit in edits)]:
            with self.subTest(text):
                (self.folder / "models/current.json").write_text(text)
                info = self.info("golden")
                self.assertFalse(info["ready"])
                self.assertRegex(info["model_error"], "current.json: .*phasm use")
        self.phasm("use", "golden", 1)
        self.assertTrue(self.info("golden")["ready"])

    def test_info_lists_errors_and_lineage(self):
        store(self.folder, 3, with_code(fine_tuned=False))
        store(self.folder, 4, with_code(fine_tuned=True))
        store(self.folder, 5, MODEL[:-1])
        store(self.folder, 6, edited(promise_kept="false"))
        self.phasm("use", "golden", 2)
        history = self.info("golden")["history"]
        self.assertEqual(
            [(entry["state"], entry.get("lineage")) for entry in history],
            [
                ("promise_kept", {"made": "trained"}),
                ("promise_kept", {"made": "trained", "parent": 1}),
                ("promise_kept", {"made": "imported", "file": "net.pt"}),
                ("promise_kept", {"made": "fine-tuned", "file": "net.pt"}),
                ("unreadable", None),
                ("promise_not_kept", {"made": "trained"}),
            ],
        )
        varying = [output for output in REPORT["outputs"] if output["standard_deviation"] > 0]
        worst = max(output["rmse"] / output["standard_deviation"] for output in varying)
        self.assertEqual(history[0]["relative_rmse"], worst)
        self.assertEqual(history[0]["answered"], REPORT["promise"]["answered"] / 116)
        output = self.phasm("info", "golden")[0]
        for line in (
            rf"2 \(current\) +promise kept .* {worst:.3g} +97.4% +100% .* trained from version 1",
            r"3 +promise kept +TorchScript .* imported from net.pt",
            r"4 .* fine-tuned from net.pt",
            r"5 +cannot be read",
        ):
            self.assertRegex(output, rf"\n{line}\n")


if __name__ == "__main__":
    unittest.main()
