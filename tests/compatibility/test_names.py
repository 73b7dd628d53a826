"""No name that a release had is gone: of a macro, in Fortran, of a command or option, or in JSON.

`test_names.py --print` lists those of this build, as a new release's names.txt."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

from releases import PHASM, RELEASES, ROOT, ReleaseTest

CAN_TRAIN = any(Path(PHASM).parents[1].glob("lib*/**/libphasm_torch.so"))

CONSOLE_LINES = ["pause", "list", "print", "ranges", "counters", "tolerance flux 1", "time 5"]
CONSOLE_LINES += ["use", "mode infer", "help"]


def key_paths(path, value):
    """Such as `.variables[].name string`."""
    if path.endswith("worst_cases[].inputs"):  # its keys are data
        return {f"{path} object"}
    if isinstance(value, dict):
        return {line for key in value for line in key_paths(f"{path}.{key}", value[key])}
    if isinstance(value, list):
        return {line for item in value for line in key_paths(f"{path}[]", item)}
    kinds = {str: "string", bool: "boolean", int: "number", float: "number"}
    return set() if value is None else {f"{path} {kinds[type(value)]}"}


class Names(ReleaseTest):
    def of_headers(self):
        macros = (ROOT / "include/phasm/macros.h").read_text()
        for name, parameters in re.findall(r"^#define (\w+)\((.*?)\)", macros, re.M):
            yield f"macro {name}/{len(parameters.split(','))}"
        fortran = (ROOT / "include/phasm/phasm.f90").read_text().replace("&\n", "")
        for names in re.findall(r"public :: (phasm_.*)", fortran, re.I):
            yield from (f"fortran {name}" for name in re.findall(r"(?i)phasm_\w+", names))

    def of_options(self):
        for command, option, value in self.options():
            yield f"option {command} {option}{' VALUE' * bool(value)}"
            for choice in re.findall(r"\b[a-z][a-z0-9-]+", value):
                yield f"option {command} {option} {choice}"

    def of_results(self):
        (self.home / "rows.csv").write_text(self.phasm("export", "rich")[0])
        for words in (
            ["info", "rich"],
            ["report", "rich", "--check"],
            ["predict", "rich"],
            ["roofline", "--show", self.data / "machine.json"],
            ["discover", "drag", "--merge", self.release / "description.json"],
            ["profile", self.release / "stacks.folded", "--loop", "step"],
            ["use", "rich", "1"],
            ["import", "rich", "rows.csv"],
        ):
            yield from key_paths(f"json {words[0]} ", json.loads(self.phasm(*words, "--json")[0]))

    def of_training(self):
        words = "train rich --from 1 --steps 1000 --promise 90% --json".split()
        return key_paths("json train ", json.loads(self.phasm(*words)[0])) if CAN_TRAIN else set()

    def of_console(self):
        sockets = self.enterContext(tempfile.TemporaryDirectory(dir="/tmp"))  # a short path
        settings = {"PHASM_CONSOLE_DIR": sockets}
        self.start_program(10**12, PHASM_CALL_MODE="infer", PHASM_CONSOLE="pause", **settings)
        words = [word for line in CONSOLE_LINES for word in ("-c", line)]
        output, _ = self.phasm("console", "--json", "--wait", 60, *words, settings=settings)
        for line, reply in zip(CONSOLE_LINES, map(json.loads, output.splitlines()), strict=True):
            yield from key_paths(f"json console {line.split()[0]} ", reply)
        yield from (f"console {row['command'].split()[0]}" for row in reply["commands"])

    def names(self):
        kinds = self.of_headers, self.of_options, self.of_console, self.of_results, self.of_training
        return {name for kind in kinds for name in kind()}

    def test_none_is_gone(self):
        for release in self.releases():
            lines = (release / "names.txt").read_text("utf-8").splitlines()
            recorded = {line for line in lines if CAN_TRAIN or not line.startswith("json train")}
            self.assertEqual(sorted(recorded - self.names()), [])

    def print_latest(self):
        self.enter(RELEASES[-1])
        always = (name for name in self.names() if ".advice" not in name)  # that comes by chance
        print("\n".join(sorted(always)))


if __name__ == "__main__":
    unittest.main(argv=["", "Names.print_latest"] if "--print" in sys.argv else None)
