"""`phasm train` with libtorch: options, messages, the bar and signals."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import unittest
import warnings

import numpy as np
import safetensors.numpy
from harness import LENIENT, CommandTest


class Training(CommandTest):
    def weights(self, version):
        return safetensors.numpy.load_file(self.folder / f"models/{version}.safetensors")[
            "0.weight"
        ]

    def test_all_with_captures_are_trained_and_one_failure_stops_no_other(self):
        shutil.rmtree(self.copy_golden("empty") / "captures")
        (shard,) = self.copy_golden("few").glob("captures/*")
        with warnings.catch_warnings(action="ignore"):  # of .npy version 3
            np.save(shard, np.load(shard)[:5])
        options = ["--layers", 1, "--width", 5, "--activation", "GELU", "--threads", 2, *LENIENT]
        output, errors = self.phasm("train", "--steps", 1000, "--json", *options, status=1)
        few, golden = json.loads(output)["surrogates"]
        self.assertIn("only 5 rows were captured", few["error"])
        self.assertIn("phasm: golden: trained model 2 (1x5) on 244 rows", errors)
        self.assertNotIn("\r", errors)
        model = self.info("golden")["model"]
        self.assertEqual((golden["model"], golden["report"]), (2, model["report"]))
        self.assertEqual((model["widths"][1:], model["activations"]), ([5, 3], ["gelu", "linear"]))
        self.assertEqual(model["report"]["training"]["steps"], 1000)

    def test_a_seed_reproduces_a_model(self):
        self.phasm("train", "--steps", 500, "--seed", 5, *LENIENT)
        self.phasm("train", *LENIENT, settings={"PHASM_TRAIN_STEPS": "500", "PHASM_SEED": "5"})
        _, errors = self.phasm("train", "--steps", 500, "--seed", 6, "--quiet", *LENIENT)
        self.assertNotIn("trained model", errors)
        np.testing.assert_array_equal(self.weights(2), self.weights(3))
        self.assertFalse(np.array_equal(self.weights(2), self.weights(4)))

    def test_a_model_that_misses_its_promise_is_a_failure_that_info_explains(self):
        words = ["--steps", 20, "--promise", 0.9, "--tolerance", 1e-9, "--json"]
        output, errors = self.phasm("train", *words, status=1)
        (golden,) = json.loads(output)["surrogates"]
        advice = golden["report"]["promise"]["advice"]
        self.assertIn(f"model 2 will answer nothing: {advice}\n", errors)
        self.assertIn("so model 1 is used", errors)
        (self.folder / "models/1.safetensors").unlink()
        text = self.phasm("info", "golden")[0]
        self.assertRegex(text, r"Promise: +that 90% .*; not kept, so the model answers nothing\n")
        self.assertRegex(text, rf"Advice: +{re.escape(advice)}\n")
        self.assertNotIn("it answers", text)
        info = self.info("golden")
        self.assertEqual((info["ready"], info["model"]["promise_kept"]), (False, False))
        self.assertRegex(self.phasm("info")[0], r"\ngolden .*  promise not kept\n")

    def test_a_child_sends_its_summary_to_descriptor_3(self):
        lines = self.as_child("golden", 0)
        self.assertRegex(lines[-1], r"\AI golden: trained model 2 .* 244 rows in .* deviation\)")
        self.assertEqual({line[:2] for line in lines}, {"I "})

    def test_a_signal_keeps_the_best_model_so_far(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_DFL))
        for version, number in enumerate((signal.SIGINT, signal.SIGTERM), start=2):
            terminal, other_end = pty.openpty()
            self.addCleanup(os.close, terminal)
            words = ["train", "--seconds", 1000, "--steps", 0, *LENIENT]
            process = self.start(*words, stderr=other_end)
            os.close(other_end)
            shown = b""
            while not re.search(rb"\rgolden \[.* error 0\.0\d+ tolerances", shown):
                shown += os.read(terminal, 4096)
            process.send_signal(number)
            with contextlib.suppress(OSError):  # how a terminal says that it has closed
                while more := os.read(terminal, 4096):
                    shown += more
            process.communicate()
            self.assertEqual(process.returncode, 0)
            self.assertRegex(shown, rb" \rphasm: golden: trained model \d .*\(interrupted\)")
            model = self.info("golden")["model"]
            self.assertEqual(model["version"], version)
            self.assertTrue(model["report"]["training"]["interrupted"])


if __name__ == "__main__":
    unittest.main()
