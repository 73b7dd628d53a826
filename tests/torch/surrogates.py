"""Surrogates whose variables are all locals, made and trained with the phasm command."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import torch

PHASM = os.environ["TESTED_COMMAND"]
DEVICE = os.environ.get("TESTED_DEVICE", "cpu")
SIZES = {"bool": 1, "uint8": 1, "int32": 4, "float": 4, "double": 8, "complex_double": 16}

for setting in [name for name in os.environ if name.startswith("PHASM_")]:
    del os.environ[setting]
torch.set_num_threads(1)


def variable(name, direction, *isos, count=0, type="double", **more):
    """Besides the keys of binding JSON, `more` may have a `length`, or a `case` of (tag, value)."""
    isos = [{"iso": iso} if isinstance(iso, str) else iso for iso in isos]
    return {
        "name": name,
        "direction": direction,
        "type": type,
        "isos": isos,
        "count": count,
        **more,
    }


def within(absolute, relative=0):
    return {"tolerance": {"absolute": absolute, "relative": relative}}


def uniform(rows, columns, low=-1.0, high=1.0):
    return low + (high - low) * torch.rand(rows, columns, dtype=torch.float64)


def has(one, side):
    return one["direction"] in (side, "inout")


def column_names(one, side):
    name = one["name"] + (".out" if side == "out" and has(one, "in") else "")
    elements = [f"{name}[{i}]" for i in range(one["count"])] or [name]
    parts = [".re", ".im"] if "complex" in one["type"] else [""]
    return [element + part for element in elements for part in parts] if has(one, side) else []


def root_of(index, one):
    node = {"optic": "primitive", "variable": one["name"]}
    if one["count"]:
        node = {"optic": "array", "count": one["count"], "children": [node]}
        node |= {"stride": SIZES[one["type"]], "length": one.get("length")}
    if "case" in one:
        node = {"optic": "case", "tag": one["case"][0], "value": one["case"][1], "children": [node]}
    return {"optic": "local", "name": f"local{index}", "children": [node]}


class Surrogate:
    """Tables have a row for each call, and a column for each number of that side's variables."""

    def __init__(self, home, variables, laws=()):
        self.home = Path(tempfile.mkdtemp(dir=home))
        self.variables = variables
        self.binding = self.home / "binding.json"
        own = ("count", "length", "case")
        described = {
            "format": "phasm-binding",
            "version": 1,
            "name": "f",
            "variables": [{k: v for k, v in one.items() if k not in own} for one in variables],
            "laws": list(laws),
            "callsite": [root_of(index, one) for index, one in enumerate(variables)],
        }
        self.binding.write_text(json.dumps(described))

    def columns(self, side):
        return [name for one in self.variables for name in column_names(one, side)]

    def flat(self, table, side):
        """Without fixed variables and statuses."""
        kept = [
            "fixed" not in one and "success" not in one
            for one in self.variables
            for _ in column_names(one, side)
        ]
        return table[:, torch.tensor(kept)]

    def phasm(self, command, *words, statuses=(0,)):
        """Returns the messages."""
        done = subprocess.run(
            [PHASM, command, "f", *map(str, words)],
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode in statuses, f"status {done.returncode}: {done.stderr}"
        return done.stderr

    def capture(self, inputs, outputs):
        with open(self.home / "rows.csv", "w", newline="", encoding="utf-8") as file:
            rows = torch.cat([inputs, outputs], 1).tolist()
            csv.writer(file).writerows([self.columns("in") + self.columns("out"), *rows])
        self.phasm("import", "rows.csv", "--binding", self.binding)
        return self

    def train(self, *words, steps=300, statuses=(0,)):
        options = ["--steps", steps, "--promise", "90%", "--device", DEVICE]
        return self.phasm("train", *options, *words, statuses=statuses)

    def save(self, module, convention=None):
        """Returns the file's name."""
        extra_files = {"phasm.convention": convention} if convention else {}
        torch.jit.save(module, str(self.home / "own.pt"), extra_files)
        return "own.pt"

    def export(self):
        """Returns the module, and its extra files."""
        self.phasm("export", "--torchscript")
        return load(self.home / "f.pt")

    def stored_module(self):
        """The same for the PyTorch file inside the newest model."""
        models = (self.home / "phasm-data/f/models").glob("*.safetensors")
        stored = max(models, key=lambda path: int(path.stem)).read_bytes()
        start = 8 + int.from_bytes(stored[:8], "little")
        first, end = json.loads(stored[8:start])["module.file"]["data_offsets"]
        (self.home / "stored.pt").write_bytes(stored[start + first : start + end])
        return load(self.home / "stored.pt")


def load(path):
    extra_files = {"phasm.convention": "", "phasm.columns": ""}
    module = torch.jit.load(str(path), _extra_files=extra_files)
    return module, {k: v.decode() if isinstance(v, bytes) else v for k, v in extra_files.items()}


class TorchTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.home)
        torch.manual_seed(1)

    def setUp(self):
        warnings.simplefilter("ignore")
        torch.manual_seed(1)


def main():
    if DEVICE != "cpu" and not torch.cuda.is_available():
        print(f"Skipped: no GPU that PyTorch {torch.__version__} can use")
        return
    with torch.jit.optimized_execution(False):
        unittest.main()
