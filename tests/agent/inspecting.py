"""Builds the programs of inspected/, and asks `phasm run` to replace their functions."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

from running import CAPTURE, ENVIRONMENT, PHASM, RunTest

SOURCES = Path(__file__).resolve().parent / "inspected"
BUILT = tempfile.TemporaryDirectory()


@functools.cache
def build(command):
    """Runs a compiler once. A word that names a file of inspected/ stands for its path."""
    folder = Path(tempfile.mkdtemp(dir=BUILT.name))
    words = [SOURCES / word if (SOURCES / word).is_file() else word for word in command.split()]
    subprocess.run([*words, "-o", "program", "-lm"], cwd=folder, check=True)
    return folder / "program"


def leaf(variable):
    return {"optic": "primitive", "variable": variable}


def binding(types, **roots):
    """Each name is a local, unless `roots` gives another optic. Only "return" is an output."""
    return {
        "format": "phasm-binding",
        "version": 1,
        "name": "any",
        "variables": [
            {"name": name.split("/")[-1], "type": kind, "direction": "in"}
            | ({"direction": "out"} if name == "return" else {})
            for name, kind in types.items()
        ],
        "callsite": [
            {
                "optic": roots.get(name, "local"),
                "name": name,
                "children": [leaf(name.split("/")[-1])],
            }
            for name in types
        ],
    }


class InspectionTest(RunTest):
    def write(self, name, contents):
        path = self.home / name
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
        return path

    def replace(self, program, function, *options):
        return subprocess.run(
            [PHASM, "run", "--replace", function, *options, "--", program],
            cwd=self.home,
            env=ENVIRONMENT | CAPTURE,
            capture_output=True,
            text=True,
            check=False,
        )

    def accepted(self, program, function, *options):
        result = self.replace(program, function, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, r"saw [1-9]\d* call")
        return result

    def assert_refused(self, program, function, reason, cure, *options):
        """The program must not have got as far as main, which prints."""
        result = self.replace(program, function, *options)
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, rf"\Aphasm: [^\n]*{reason}[^\n]*; [^\n]*{cure}[^\n]*\n\Z")
