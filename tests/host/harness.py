"""Runs a host beside the same program without phasm, and holds it to the promises.

A host has a surrogate for each mode, and by default one process has all eight. With
TESTED_SIZE=full each mode also runs alone, the scenes are longer, and trainings are real.
"""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from collections import Counter, namedtuple
from pathlib import Path

import numpy

HOSTS = Path(os.environ["TESTED_PROGRAM"]).parent
ENGINE = os.environ["TESTED_ENGINE"]
IS_FULL = os.environ.get("TESTED_SIZE") == "full"
IS_SPARING = ENGINE == "torch" and not IS_FULL  # of processes that load libtorch

MODES = "original capture train infer validate summary explore adapt".split()
ANSWERING = {"infer", "adapt"}
WITH_MODEL = ANSWERING | {"validate"}
CONDITIONS = "traps rounding flushing comma".split()
UNSEEN_X = 65000 * 40503 % 65536 / 65536  # of the calls that a host does not print

ENVIRONMENT = {
    **{key: value for key, value in os.environ.items() if not key.startswith(("PHASM_", "OMP_"))},
    "OMP_PROC_BIND": "true",  # with which merely loading OpenMP ties a thread to one processor
    "OMP_WAIT_POLICY": "passive",
}
SETTINGS = {"engine": ENGINE, "threads": 1, "samples": 20, "workers": 1, "train_steps": 100}
REAL_TRAINING = {"promise": 0.5, "samples": 500, "rounds": 1}
# A trainer starts, but finds too few rows for such a promise, and ends before it loads libtorch.
NO_TRAINING = {"promise": 0.99999, "rounds": 0}
TRAINERS_VERDICT = r"and a promise of \S+ needs|warning: model \d+ (leaves|would|came)"

Call = namedtuple("Call", "mode id by_original x y z found_in_z before after")


def sized(usual, full):
    return full if IS_FULL else usual


def number(bits):
    return struct.unpack("d", struct.pack("Q", int(bits, 16)))[0]


def surrogates(modes):
    return [f"in_{mode}" for mode in modes]


class Run:
    """What a host printed, and the folder that it ran in."""

    def __init__(self, process, home):
        self.status, self.errors, self.home = process.returncode, process.stderr, home
        lines = process.stdout.splitlines()
        self.calls = sorted(Call(*line.split()[1:]) for line in lines if line.startswith("call "))
        self.state = [line for line in lines if not line.startswith(("call ", "libtorch "))]
        self.has_libtorch = "libtorch 1" in lines

    def folder(self, mode):
        return self.home / "phasm-data" / f"in_{mode}"

    def answers(self, mode):
        return [call for call in self.calls if call.mode == mode and call.by_original == "0"]

    def rows(self, mode):
        """The bits of x, y and z of the recorded calls that were printed."""
        pattern = "validations/*/*.npy" if mode == "validate" else "captures/*.npy"
        rows = Counter()
        for shard in map(numpy.load, self.folder(mode).glob(pattern)):
            shard = shard[shard["x"] != UNSEEN_X]
            if "phasm.aliasing" in shard.dtype.names:
                shard = shard[shard["phasm.aliasing"] == 0]
            columns = [shard[name].copy().view("u8").tolist() for name in "xyz"]
            rows.update(tuple(f"{bits:x}" for bits in row) for row in zip(*columns, strict=True))
        return rows


class HostTest(unittest.TestCase):
    maxDiff = 2000

    def new_home(self, with_models=WITH_MODEL, output="z"):
        home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, home)
        command = [HOSTS / "host_models", output, *surrogates(with_models)]
        subprocess.run(command, cwd=home, env=ENVIRONMENT, check=True)
        return home

    def start(self, host, scene, modes, conditions=CONDITIONS, home=None, errors=None, **settings):
        """A setting is named without its PHASM_, unless it is in capitals."""
        if not (HOSTS / f"host_{host}").exists():
            self.skipTest(f"host_{host} was not built, for want of a library or compiler")
        settings = {
            "call_mode": ",".join(f"in_{mode}={mode}" for mode in modes),
            **SETTINGS,
            **sized(NO_TRAINING, REAL_TRAINING),
            **settings,
        }
        named = {
            key if key.isupper() else f"PHASM_{key.upper()}": str(value)
            for key, value in settings.items()
        }
        home = home or self.new_home(WITH_MODEL.intersection(modes))
        process = subprocess.run(
            [HOSTS / f"host_{host}", ",".join(modes), ",".join(conditions), *scene.split()],
            cwd=home,
            env={**ENVIRONMENT, **named},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors or subprocess.PIPE,
            encoding="utf-8",
            timeout=200,
        )
        return Run(process, home)

    def compare(self, host, scene, modes, conditions=CONDITIONS, **options):
        """Returns the run, which may differ from the unwrapped one only by the model's answers."""
        run = self.start(host, scene, modes, conditions, **options)
        options.update(home=self.new_home([]), errors=None)
        unwrapped = self.start(f"{host}_unwrapped", scene, modes, conditions, **options)
        self.assertEqual(unwrapped.errors, "")
        self.assertEqual(run.status, unwrapped.status, run.errors)
        self.assertCountEqual(run.state, unwrapped.state, run.errors)
        self.assertEqual(len(run.calls), len(unwrapped.calls), run.errors)
        for call, true in zip(run.calls, unwrapped.calls, strict=True):
            if call.by_original == "1":
                self.assertEqual(call, true)
            else:
                self.assertIn(call.mode, ANSWERING)
                self.assertEqual((call.id, call.x, call.y), (true.id, true.x, true.y))
                self.assertEqual(call.after, call.before)
                self.assertAlmostEqual(number(call.z), number(true.z), delta=sized(0.003, 0.5))
        return run

    def assert_sound(self, run, modes, uses_model=True):
        """Each call was recorded once, the model had its part, and phasm had nothing to regret."""
        for mode in {"capture", "train", "validate"}.intersection(modes):
            if uses_model or mode != "validate":
                printed = Counter((c.x, c.y, c.z) for c in run.calls if c.mode == mode)
                rows = run.rows(mode)
                self.assertEqual((rows - printed, printed - rows), (Counter(), Counter()), mode)
        for mode in ANSWERING.intersection(modes):
            self.assertEqual(bool(run.answers(mode)), uses_model, run.errors)
        if "explore" not in modes or not IS_FULL:
            needs_libtorch = uses_model and ENGINE == "torch" and not WITH_MODEL.isdisjoint(modes)
            self.assertEqual(run.has_libtorch, needs_libtorch)
        self.assertFalse(run.folder("original").exists())
        for line in run.errors.splitlines():
            self.assertRegex(line, r"^phasm: in_(?!original)\w+: ")
            if not re.search(TRAINERS_VERDICT, line):
                self.assertNotRegex(line, r"warning|\. (Calling|Capturing|Keeping|No new|Going)")
        for mode in set(modes) - {"original"}:
            self.assertRegex(run.errors, rf"in_{mode}: \d+ calls")

    def in_each_mode(self, host, scene, check=None, **options):
        for modes in sized([MODES], [MODES, *([mode] for mode in MODES)]):
            with self.subTest(modes=modes):
                run = self.compare(host, scene, modes, **options)
                (check or self.assert_sound)(run, modes)
