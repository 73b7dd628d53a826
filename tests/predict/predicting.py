"""Runs the command and program.c in a temporary folder, with the manual's data sheet at hand."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PHASM = Path(os.environ["TESTED_PROGRAM"])
MANUAL = (Path(__file__).resolve().parents[2] / "docs/predict.md").read_text("utf-8")
DATA_SHEET = json.loads(re.findall(r"^```json\n(.*?)^```", MANUAL, re.M | re.S)[0])


class PredictTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.data = self.home / "phasm-data"

    def run_program(self, *words, status=0, **settings):
        clean = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}
        result = subprocess.run(
            list(map(str, words)),
            cwd=self.home,
            env=clean | settings,
            capture_output=True,
            encoding="utf-8",
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def play(self, scene, mode):
        self.run_program(PHASM.with_name("test_predict_program"), scene, PHASM_CALL_MODE=mode)

    def figures(self, *words):
        return json.loads(self.run_program(PHASM, *words, "--json").stdout)

    def refusal(self, *words, status=1):
        result = self.run_program(PHASM, *words, status=status)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"\Aphasm: [^\n]+\n\Z")
        return result.stderr

    def save(self, name, document):
        path = self.home / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(document if isinstance(document, str) else json.dumps(document), "utf-8")
        return path
