"""Builds programs that know nothing of phasm, and runs them with and without it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PHASM = Path(os.environ["TESTED_PROGRAM"])
PROGRAMS = Path(__file__).parent / "programs"
ENVIRONMENT = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}
# With the model of stand_in.c.
INFER = {
    "PHASM_CALL_MODE": "infer",
    "PHASM_AUDIT": "0",
    "LD_PRELOAD": str(PHASM.parent / "libagent_stand_in.so"),
}
ALIASING = "phasm.aliasing"  # not 0 for a call that never finished
CAPTURE = {"PHASM_CALL_MODE": "capture"}


def replacing(*functions):
    return [word for function in functions for word in ("--replace", function)]


def calls_seen(errors):
    return {name: int(n) for name, n in re.findall(r"^phasm: (\S+): saw (\d+) call", errors, re.M)}


class RunTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.built)

    @classmethod
    def build(cls, name, source, *flags, compiler="gcc"):
        command = [compiler, "-g", "-O2", PROGRAMS / source, *flags, "-o", name]
        subprocess.run(command, check=True, cwd=cls.built)
        return cls.built / name

    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.data = self.home / "phasm-data"

    def start(self, words, settings=None, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=self.home,
            env={**ENVIRONMENT, **(settings or {})},
            text=True,
            **{**streams, **options},
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, given=None):
        """Returns stdout and stderr."""
        output, errors = process.communicate(given, timeout=120)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def alone(self, *words):
        return self.finish(self.start(words))[0]

    def under_phasm(self, options, *words, settings=None, status=0, given=None):
        process = self.start([PHASM, "run", *options, "--", *words], settings)
        return self.finish(process, status, given)

    def assert_unharmed(self, functions, *words, options=()):
        """In original mode and while capturing. Returns the calls seen, which are the same."""
        expected = self.alone(*words)
        seen = []
        for settings in ({}, CAPTURE):
            given = [*replacing(*functions), *options]
            output, errors = self.under_phasm(given, *words, settings=settings)
            self.assertEqual(output, expected, errors)
            seen.append(calls_seen(errors))
        self.assertEqual(seen[0], seen[1])
        return seen[0]

    def captures(self, name):
        """The finished calls: a row of numbers for each, inputs first."""
        rows = []
        for path in sorted((self.data / name / "captures").glob("*.npy")):
            shard = np.load(path)
            if ALIASING in shard.dtype.names:
                shard = shard[shard[ALIASING] == 0][list(shard.dtype.names[:-1])]
            rows += [[n for value in row for n in numbers(value)] for row in shard]
        return rows

    def binding(self, name, inputs, outputs):
        """Of doubles, each a local unless it is given as (optic, name)."""
        roots = [("local", r) if isinstance(r, str) else r for r in [*inputs, *outputs]]
        document = {"format": "phasm-binding", "version": 1, "name": name}
        document["variables"] = [
            {"name": root, "type": "double", "direction": "in" if i < len(inputs) else "out"}
            for i, (_, root) in enumerate(roots)
        ]
        for variable in document["variables"][: len(inputs)]:
            variable["bounds"] = {"low": -1000, "high": 1000}
        document["callsite"] = [
            {"optic": optic, "name": root, "children": [{"optic": "primitive", "variable": root}]}
            for optic, root in roots
        ]
        path = self.home / f"{name}.json"
        path.write_text(json.dumps(document))
        return path


def numbers(value):
    flat = np.ravel(value)
    parts = np.column_stack([flat.real, flat.imag]).ravel() if flat.dtype.kind == "c" else flat
    return [float(part) for part in parts]
