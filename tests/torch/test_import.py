"""PyTorch files that `phasm import` and `phasm train --from` make a surrogate's model."""

import json
import shutil
import unittest
from pathlib import Path

import numpy as np
import torch
from program import ProgramTest, answers, draw, exact
from torch import nn

FRESH = draw(2000, seed=1)
TOLERANCE = 0.02
DEBUG = {"PHASM_LOG": "debug"}


class WrongAbove(nn.Module):
    """Right until the first input passes an edge."""

    def __init__(self, edge):
        super().__init__()
        self.net, self.edge = exact(), edge

    def forward(self, x):
        return self.net(x) + (x[:, :1] > self.edge).to(x.dtype)


class Understating(WrongAbove):
    """Its error grows with the first input, and is a hundred times what it owns up to."""

    def forward(self, x):
        error = (0.02 * (x[:, :1] / self.edge) ** 4).expand(-1, 3)
        return self.net(x) + error, error / 100


def disturbed():
    net = exact()
    net[2].weight.data += 0.1 * torch.randn(3, 6)
    return net


class Captured(ProgramTest):
    def capture(self, count, **choices):
        self.call(draw(count), "capture", tolerance=TOLERANCE, **choices)

    def infer(self, rows=FRESH, **options):
        return self.call(rows, settings=DEBUG, tolerance=TOLERANCE, **options)

    def assert_keeps_promise(self, run, answered):
        wrong = np.abs(run.outputs - answers(exact(), FRESH)).max(axis=1) > TOLERANCE
        self.assertLess(wrong[run.answered].mean(), 0.01, run.log)
        self.assertGreater(run.answered.mean(), answered, run.log)


class Import(Captured):
    def test_a_dense_network_is_calibrated_and_then_needs_no_libtorch(self):
        self.capture(4000)
        result = json.loads(self.phasm("import", "f", self.save(exact()), "--json")[0])
        self.assertEqual((result["model"], result["report"]["promise"]["kept"]), (1, True))
        (self.home / "model.pt").unlink()
        (self.home / "libphasm_torch.so").write_text("not a plugin")
        run = self.call(FRESH, settings={"PHASM_PLUGIN_PATH": self.home}, tolerance=TOLERANCE)
        self.assert_keeps_promise(run, 0.97)
        self.assertFalse(self.infer(FRESH + 2).answered.any())
        self.assertTrue(self.info()["model"]["module"]["lowered"])

    def test_the_guard_learns_where_a_model_is_wrong(self):
        self.capture(6000)
        self.phasm("import", "f", self.save(WrongAbove(0.8)))
        run = self.infer()
        self.assertIn("runs on libtorch", run.log)
        self.assert_keeps_promise(run, 0.65)
        np.testing.assert_array_equal(self.infer(batch=1).answered, run.answered)
        self.assertIn("model.pt", self.phasm("info", "f")[0])
        self.call(FRESH, "validate", tolerance=TOLERANCE)
        self.phasm("report", "f")
        self.assertIn("<svg", (self.folder / "report.html").read_text())

    def test_its_own_uncertainty_is_calibrated(self):
        self.capture(6000)
        self.phasm("import", "f", self.save(Understating(0.7)))
        self.assert_keeps_promise(self.infer(), 0.6)

    def test_a_bad_model_leaves_the_current_one_in_place(self):
        self.capture(4000)
        self.phasm("import", "f", self.save(exact()))
        _, log = self.phasm("import", "f", self.save(disturbed()), status=1)
        self.assertIn("was not imported", log)
        torch.save(exact().state_dict(), self.home / "weights.bin")
        self.assertIn("state_dict", self.phasm("import", "f", "weights.bin", status=1)[1])
        self.assertEqual(self.info()["versions"], [1])

    def test_few_captures_give_no_promise_but_still_expose_a_wrong_model(self):
        self.capture(50)
        wrong = disturbed()
        self.assertIn("--trust", self.phasm("import", "f", self.save(wrong), status=1)[1])
        self.assertIn("has no promise", self.phasm("import", "f", "model.pt", "--trust")[1])
        np.testing.assert_allclose(self.infer().outputs, answers(wrong, FRESH), atol=1e-5)
        self.assertIn("50 of 50", self.phasm("import", "f", self.save(WrongAbove(2.0)))[1])
        self.assertTrue(self.infer(FRESH[:50]).answered.all())
        self.assertIn("not measured", self.phasm("info", "f")[0])

    def test_a_program_that_names_the_file_gets_its_calibration_until_the_file_changes(self):
        self.capture(4000, model=self.save(exact()))
        self.phasm("import", "f", "model.pt")
        far = FRESH[:20] + 2
        self.assertFalse(self.infer(far, model="model.pt").answered.any())
        changed = disturbed()
        run = self.infer(far, model=self.save(changed))
        self.assertIn("passing over model 1", run.log)
        np.testing.assert_allclose(run.outputs, answers(changed, far), atol=1e-5)

    def test_a_raw_model_stays_raw_once_stored(self):
        self.capture(4000, log=1)
        self.phasm("import", "f", self.save(exact()), status=1)
        self.phasm("import", "f", "model.pt", "--convention", "raw")
        self.assert_keeps_promise(self.infer(log=1), 0.97)

    def test_options_for_tables_and_for_models_do_not_mix(self):
        self.capture(1)
        model = self.save(exact())
        self.assertIn("--map", self.phasm("import", "f", model, "--map", "a=b", status=2)[1])
        self.assertIn("--trust", self.phasm("import", "f", "a.csv", "--trust", status=2)[1])
        self.assertIn("by itself", self.phasm("import", "f", "a.csv", model, status=2)[1])


class Golden(Captured):
    """Imports of WrongAbove(0.8) with --trust, and of Understating(0.7), by each release."""

    def test_an_unmeasured_model_of_every_release_answers(self):
        for run in self.runs("unmeasured"):
            self.assertTrue(run.answered.all(), run.log)
            np.testing.assert_allclose(run.outputs, answers(WrongAbove(0.8), FRESH), atol=1e-5)

    def test_a_calibrated_model_of_every_release_answers(self):
        for run in self.runs("calibrated"):
            self.assert_keeps_promise(run, 0.6)
            self.assertFalse(run.answered[FRESH[:, 0] > 0.75].any())

    def runs(self, kind):
        paths = list(Path(__file__).parent.glob(f"golden/*/{kind}.safetensors"))
        self.assertTrue(paths)
        (self.folder / "models").mkdir(parents=True)
        for path in paths:
            shutil.copy(path, self.folder / "models/1.safetensors")
            yield self.infer()


class FineTuning(Captured):
    def test_a_run_in_train_mode_tunes_the_file_that_it_names(self):
        path = self.home / self.save(disturbed())
        before = path.read_bytes()
        steps = {"PHASM_TRAIN_STEPS": "1500"}
        self.call(draw(4000), "train", steps, tolerance=TOLERANCE, model="model.pt")
        self.assert_keeps_promise(self.infer(model="model.pt"), 0.95)
        self.assertEqual(path.read_bytes(), before)

    def test_adapting_tunes_a_model_that_came_without_captures_on_its_audits(self):
        self.capture(1)
        self.phasm("import", "f", self.save(disturbed()), "--trust")
        idle = {"PHASM_AUDIT": "1", "PHASM_TRAIN_STEPS": "1000000000"}
        run = self.call(draw(4000), "adapt", idle, tolerance=TOLERANCE)
        self.assertIn("until there is a new model", run.log)
        _, log = self.phasm("train", "f", "--adapt", "--steps", 1500)
        self.assertIn("model 1 came without its captures", log)
        self.assertIn("fine-tuned model.pt as model 2", log)
        self.assert_keeps_promise(self.infer(), 0.95)

    def test_adapters_fit_a_frozen_model_of_other_shapes_and_a_version_is_tuned_further(self):
        self.capture(4000)
        other = nn.Sequential(nn.Linear(8, 24), nn.Tanh(), nn.Linear(24, 12))
        _, log = self.phasm("import", "f", self.save(other), status=1)
        self.assertIn("--from", log)
        _, log = self.phasm("train", "f", "--from", "model.pt", "--freeze", "--steps", 2000)
        self.assertIn("an adapter layer on each side", log)
        self.assert_keeps_promise(self.infer(), 0.9)
        self.phasm("train", "f", "--from", 1, "--steps", 300)
        self.assertEqual(self.info()["model"]["version"], 2)
        self.assert_keeps_promise(self.infer(), 0.9)


if __name__ == "__main__":
    unittest.main()
