"""Runs the phasm command in a temporary folder that holds a copy of the golden surrogate."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PHASM = os.environ["TESTED_PROGRAM"]
GOLDEN = Path(__file__).parent.parent / "store/golden/0.1.0/golden"
ENVIRONMENT = {
    key: os.environ[key] for key in os.environ if not key.startswith(("PHASM_", "MLFLOW_"))
}
LENIENT = ["--promise", "90%", "--tolerance", "10%"]  # the golden rows are few


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.data = self.home / "phasm-data"
        self.folder = self.copy_golden("golden")

    def copy_golden(self, name):
        folder = shutil.copytree(GOLDEN, self.data / name)
        binding = json.loads((folder / "binding.json").read_text("utf-8"))
        (folder / "binding.json").write_text(json.dumps({**binding, "name": name}))
        return folder

    def start(self, *words, settings=None, launcher=(), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        process = subprocess.Popen(
            [*launcher, PHASM, *map(str, words)],
            cwd=self.home,
            env={**ENVIRONMENT, **(settings or {})},
            encoding="utf-8",
            **streams,
        )
        self.addCleanup(process.kill)
        return process

    def phasm(self, *words, status=0, **options):
        """Returns stdout and stderr."""
        process = self.start(*words, **options)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def refusal(self, status, *words, **options):
        """Returns the one line that a failure prints."""
        output, errors = self.phasm(*words, status=status, **options)
        self.assertEqual(output, "")
        self.assertRegex(errors, r"\Aphasm: [^\n]+\n\Z")
        return errors

    def info(self, *words):
        return json.loads(self.phasm("info", "--json", *words)[0])

    def helps(self):
        """The help of each subcommand, by its name."""
        names = re.findall(r"^  (\w+) ", self.phasm("--help")[0], re.M)
        return {name: self.phasm(name, "--help")[0] for name in names}

    def options(self):
        """Each subcommand's options, with their placeholders if they take a value."""
        for command, help in self.helps().items():
            for option, value in re.findall(r"^  (-[-\w]+)(?:(?: |\[=)([^] \n]+))?", help, re.M):
                yield command, option, value

    def as_child(self, name, status, **options):
        """Starts training as the library does, and returns the lines on descriptor 3."""
        words = ["--dir", self.data, "--seconds", 60, "--steps", 1000, "--seed", 0]
        words += [*LENIENT, "--device", "cpu", "--child", "--", name]
        launcher = ["sh", "-c", 'exec "$@" 3>&1 >/dev/null </dev/null', "sh"]
        lines, errors = self.phasm("train", *words, status=status, launcher=launcher, **options)
        self.assertEqual(errors, "")
        return lines.splitlines()
