"""Builds the corpus with generated wrappers, and replays what they capture."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from answers import CORPUS, DRIVER, SOURCES
from running import run

PHASM = os.environ["TESTED_PROGRAM"]
LIBRARY = Path(os.environ["PHASM_LIBRARY"])
REPLAY = os.environ["REPLAY_LIBRARIES"].split(":")
INCLUDE = f"-I{CORPUS.parents[2]}/include"
STRICT = "-std=c11 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror".split()
LINK = [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lphasm", "-lm"]
CALLS = 40


def cc(folder, *words, **options):
    return run(folder, os.environ["CC"], INCLUDE, *words, **options)


def each(function, items):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))


class Replay:
    """The driver three times over: as it is, wrapped, and wrapped over replay.c."""

    def __init__(self, folder, sources=(*SOURCES, DRIVER)):
        self.folder = folder
        self.objects = {source.name: f"{source.stem}.o" for source in sources}
        cc(folder, "-c", *sources)
        cc(folder, *self.objects.values(), "-lm", "-o", "plain")

    def wrap(self, files):
        """`files` has the source of each function, whose wrapper is NAME.wrapper.c."""
        objects, flags = dict(self.objects), []

        def compile_wrapper(name):
            wrapper = f"{name}.wrapper.c"
            if "-Wl,--wrap=" in (self.folder / wrapper).read_text():
                cc(self.folder, *STRICT, "-c", wrapper)
                flags.extend([f"{name}.wrapper.o", f"-Wl,--wrap={name}"])
            else:
                cc(self.folder, f"-D{name}={name}_original", "-include", files[name], "-c", wrapper)
                objects[files[name].name] = f"{name}.wrapper.o"

        each(compile_wrapper, files)
        cc(self.folder, *objects.values(), *flags, *LINK, "-o", "wrapped")
        cc(self.folder, *objects.values(), *flags, *REPLAY, "-lm", "-ldl", "-o", "replay")

    def call(self, program, name, seed=1, **settings):
        return run(self.folder, f"./{program}", name, CALLS, seed, **settings)

    def capture(self, name):
        """Returns what the driver printed, and the binding that the wrapper built."""
        settings = {"PHASM_CALL_MODE": f"original,{name}=capture", "PHASM_STRICT": "1"}
        printed = self.call("wrapped", name, **settings).stdout
        data = self.folder / "phasm-data" / name
        (shard,) = data.glob("captures/*.npy")
        rows = np.load(shard)
        assert len(rows) == CALLS, f"{len(rows)} calls of {name} were captured"
        (self.folder / f"{name}.rows").write_bytes(rows.tobytes())
        return printed, json.loads((data / "binding.json").read_text())

    def faults(self, name):
        """After a capture: which of "input" and "output" the binding lacks."""
        answered = self.call("replay", name, REPLAY="answers")
        rerun = self.call("replay", name, seed=2, REPLAY="inputs")
        lacks_output = answered.stderr or answered.stdout != self.call("plain", name).stdout
        return [
            side for side, lacks in [("input", rerun.stderr), ("output", lacks_output)] if lacks
        ]


def meaning(binding):
    """Without the order of the roots, and what only C knows."""

    def branch(node):
        children = sorted(map(branch, node.get("children", [])))
        return json.dumps({**node, "children": children, "const": None}, sort_keys=True)

    variables = [
        (v["name"], v["type"], v["direction"], v.get("isos")) for v in binding["variables"]
    ]
    return binding["name"], variables, sorted(map(branch, binding["callsite"]))
