"""What the tests of phasm trace share."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from running import run

PHASM = os.environ["TESTED_PROGRAM"]
MANY = Path(PHASM).with_name("test_trace_many")
TRACED = Path(__file__).resolve().parent / "traced"
BUILDS = [(compiler, level) for compiler in ["gcc", "clang"] for level in ["-O0", "-O2"]]
LISTS = ["inputs", "outputs", "constants", "scratch", "caches"]


class Traced:
    """One function's description."""

    def __init__(self, text):
        self.json = json.loads(text)
        self.places = {entry["path"]: entry for key in LISTS for entry in self.json[key]}
        self.roles = {path: entry["role"] for path, entry in self.places.items()}
        self.work = self.json.get("work")
        self.remarks = self.json["impurities"] + self.json["not_understood"]

    def kinds(self, key="not_understood"):
        return {remark["kind"] for remark in self.json[key]} - {"unreached"}

    def of_kind(self, kind):
        return [remark for remark in self.remarks if remark["kind"] == kind]

    def unreached(self):
        return {
            line
            for remark in self.of_kind("unreached")
            for line in range(remark["line"], remark["last_line"] + 1)
        }

    def span(self, path, side):
        return self.places[path][side]["low"], self.places[path][side]["high"]


def trace_many(folder, names, *command, **settings):
    run(folder, MANY, *names, "--", *command, **settings)
    for failure in folder.glob("*.error"):
        raise AssertionError(failure.read_text())
    return {name: Traced((folder / f"{name}.json").read_text()) for name in names}


def new_folder(test_class):
    return Path(test_class.enterClassContext(tempfile.TemporaryDirectory()))


class TraceTest(unittest.TestCase):
    """Each test has a folder of its own."""

    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, source, *flags, name="program.c", compiler="gcc", output="program"):
        (self.folder / name).write_text(source)
        run(self.folder, compiler, name, *flags, "-o", output)

    def phasm(self, *words, **options):
        return run(self.folder, PHASM, "trace", *words, **options)

    def trace(self, function, *command, **settings):
        command = command or ["./program"]
        return Traced(self.phasm(function, "--json", "--", *command, **settings).stdout)

    def refusal(self, function, *command, **settings):
        done = self.phasm(function, "--", *(command or ["./program"]), status=1, **settings)
        return done.stderr
