"""Makes a surrogate with surrogates.c in a temporary folder, and reports on it."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["TESTED_PROGRAM"])
INPUTS = ["<script>", "=1+1"]
OUTPUTS = ['"><img src=x>', "&amp;"]


class ReportTest(unittest.TestCase):
    def run_program(self, *words, status=0):
        clean = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}
        result = subprocess.run(
            list(map(str, words)), cwd=self.home, env=clean, capture_output=True, encoding="utf-8"
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def make(self, name, bend):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.folder = self.home / "phasm-data" / name
        self.run_program(PROGRAM.with_name("test_report_surrogates"), name, bend)

    def report(self, *words, version=1, status=0):
        """Model 1 has kept its promise in training. Model 2 has not."""
        words = ("--version", version, *words)
        return self.run_program(PROGRAM, "report", self.folder.name, *words, status=status)

    def figures(self, *words, **options):
        return json.loads(self.report("--json", *words, **options).stdout)
