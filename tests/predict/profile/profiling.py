"""Runs `phasm profile` in a folder of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PHASM = Path(os.environ["TESTED_PROGRAM"])
HERE = Path(__file__).parent
ENVIRONMENT = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}


def names(items):
    return [item["function"] for item in items]


class ProfileTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.environment = dict(ENVIRONMENT)

    def profile(self, *words, status=0, **options):
        result = subprocess.run(
            list(map(str, [PHASM, "profile", *words])),
            cwd=self.home,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            start_new_session=True,  # since a test signals the whole group
            **options,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def file(self, contents, name="input"):
        path = self.home / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def rank(self, contents, *options):
        return json.loads(self.profile(self.file(contents), "--json", *options).stdout)

    def saved_stacks(self):
        """Those that `--folded stacks` saved, without their files."""
        stacks = {}
        for line in (self.home / "stacks").read_text().splitlines():
            stack, count = line.rsplit(" ", 1)
            key = ";".join(frame.split("`")[-1] for frame in stack.split(";"))
            stacks[key] = stacks.get(key, 0) + float(count)
        return stacks
