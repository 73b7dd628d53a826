"""What one run has found out about a model holds for the next."""

import unittest

from harness import FaultTest, size


class Versions(FaultTest):
    def test_adapting_keeps_a_version_that_a_program_has_pinned(self):
        self.environment["PHASM_ADAPT_KEEP"] = "1"
        pinned = {"PHASM_MODEL_VERSION": "1"}
        self.host("capture", calls=1500)
        self.phasm("train", "--adapt")
        self.host("infer", settings=pinned)
        models = self.folder / "models"
        for version in 2, 3:  # as if more rounds had passed
            (models / f"{version}.safetensors").hardlink_to(models / "1.safetensors")
        self.phasm("train", "--adapt", "--distrust", 3)
        self.assertEqual(self.assert_all_opens()["versions"], [1, 4])
        self.assertGreater(self.host("infer", settings=pinned).answered, 400)

    def test_a_file_that_an_import_found_wrong_does_not_answer_when_the_program_names_it(self):
        self.store_model(1)
        self.host("capture", calls=1, writer=1)
        self.phasm("export", "plane", "--output", "model.pt")
        for calls in size([1500], [100, 1500]):
            self.prepare_for("capture")
            self.host("capture", calls=calls)
            self.assertIn(
                "was not imported", self.phasm("import", "plane", "model.pt", status=1).log
            )
            run = self.host("infer", named=1)
            self.assertEqual(run.answered, 0)
            self.assert_one_line(run, "model.pt", "phasm import", "Calling the original")
        if size(False, True):
            self.phasm("import", "plane", "model.pt", "--trust")
            self.host("infer", named=1, status=3)

    def test_an_explored_model_that_the_program_s_own_calls_refute_answers_in_no_later_run(self):
        settings = {"PHASM_ROUNDS": "1", "PHASM_SAMPLES": "1500"}
        self.assertIn("breaks its promise", self.host("explore", settings=settings, skewed=1).log)
        run = self.host("infer", skewed=1)
        self.assertEqual(run.answered, 0)
        self.assert_one_line(run, "model 1 failed its audits", "Calling the original")
        self.assertIn("failed its audits", self.phasm("info", "plane", status=None).output)


if __name__ == "__main__":
    unittest.main()
