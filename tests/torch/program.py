"""Runs program.c and the phasm command in a temporary folder, on models made here by PyTorch."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

PROGRAM = Path(os.environ["TESTED_PROGRAM"])
COMMAND = os.environ["TESTED_COMMAND"]
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("PHASM_")}
torch.set_num_threads(1)


def draw(count, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 1, (count, 5))


def exact():
    """The program's original function."""
    net = nn.Sequential(nn.Linear(5, 6, bias=False), nn.Tanh(), nn.Linear(6, 3, bias=False))
    net[0].weight.data = torch.sin(torch.arange(30.0) + 1).reshape(6, 5)
    net[2].weight.data = torch.cos(6 * torch.arange(3.0)[:, None] + torch.arange(6.0) ** 2)
    return net


def answers(module, rows):
    with torch.no_grad():
        return module(torch.tensor(rows, dtype=torch.float32)).double().numpy()


class Run(NamedTuple):
    outputs: np.ndarray
    answered: np.ndarray
    log: str


class ProgramTest(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.folder = self.home / "phasm-data/f"

    def save(self, module, name="model.pt"):
        torch.jit.script(module).save(str(self.home / name))
        return name

    def execute(self, command, status, settings, data=None):
        done = subprocess.run(
            [str(word) for word in command],
            input=data,
            capture_output=True,
            cwd=self.home,
            env={**ENVIRONMENT, **settings},
        )
        self.assertEqual(done.returncode, status, done.stderr.decode())
        return done.stdout, done.stderr.decode()

    def call(self, rows, mode="infer", settings=None, status=0, **choices):
        settings = {"PHASM_CALL_MODE": mode, "PHASM_AUDIT": "0", **(settings or {})}
        command = [PROGRAM, *(f"{key}={value}" for key, value in choices.items())]
        output, log = self.execute(command, status, settings, rows.tobytes())
        table = np.frombuffer(output).reshape(-1, 4)
        return Run(table[:, :3], table[:, 3] == 0, log)

    def phasm(self, *words, status=0):
        """Returns stdout and stderr."""
        output, log = self.execute([COMMAND, *words], status, {})
        return output.decode(), log

    def info(self):
        return json.loads(self.phasm("info", "f", "--json")[0])

    def assert_original_ran(self, run, rows):
        self.assertFalse(run.answered.any())
        np.testing.assert_array_equal(run.outputs, self.call(rows, "original").outputs)
