"""Descriptions written out by the tests, and a test case that gives them to the command."""

import json
import tempfile
import unittest
from pathlib import Path

from building import PHASM, run

LISTS = {
    "input": ["inputs"],
    "output": ["outputs"],
    "both": ["inputs", "outputs"],
    "constant": ["constants"],
    "scratch": ["scratch"],
    "cache": ["caches"],
}
IMPURITIES = {"io", "random", "time", "environment", "allocation", "lock", "exit", "system_call"}


def value(name, c_type):
    if "*" in c_type:
        facts = {"pointer": True, "size": 8, "classes": ["integer"]}
    else:
        facts = {
            "double": {"type": "double", "size": 8, "classes": ["sse"]},
            "int": {"type": "int32", "size": 4, "classes": ["integer"]},
            "void": {"size": 0, "classes": []},
        }.get(c_type, {"size": 16, "classes": ["sse", "sse"]})
    return {"name": name, "c_type": c_type, **facts}


def deref(c_type="double", **more):
    return {"step": "deref", "c_type": c_type, **more}


def field(name, offset, c_type="double", **more):
    return {"step": "field", "name": name, "offset": offset, "c_type": c_type, **more}


def elements(count, c_type="double", size=8, **more):
    sizes = {"count": count, "stride": size, "element_size": size}
    return {"step": "elements", "c_type": c_type, **sizes, **more}


def place(role, name, *steps, kind="parameter", type="double", root=None, **more):
    c_type = {"int32": "int"}.get(type, type)
    root = {"kind": "result" if name == "return" else kind, "name": name, **(root or {})}
    root = root if steps else {"c_type": c_type, **root}
    return {"role": role, "type": type, "root": root, "steps": list(steps), **more}


def remark(kind, line=5, chain=("f",), **more):
    links = [{"function": function, "file": "f.c", "line": line} for function in chain]
    return {
        "kind": kind,
        "text": f"some {kind}",
        "file": "f.c",
        "line": line,
        "chain": links,
        **more,
    }


def describe(places, remarks=(), *, name="f", evidence="source", result="double", **more):
    """`parameters` gives the type of each by name; `function` adds to the signature."""
    parameters = more.pop("parameters", {"x": "double", "v": "double *", "n": "int"})
    marked = [{"evidence": [evidence], **entry} for entry in [*places, *remarks]]
    return {
        "format": "phasm-description",
        "version": 1,
        "evidence": [evidence],
        "function": {
            "name": name,
            "language": "c",
            "result": value("return", result),
            "parameters": [value(*pair) for pair in parameters.items()],
            **more.pop("function", {}),
        },
        **{
            key: [entry for entry in marked if key in LISTS.get(entry.get("role"), [])]
            for key in ["inputs", "outputs", "constants", "scratch", "caches"]
        },
        "impurities": [entry for entry in marked if entry.get("kind") in IMPURITIES],
        "not_understood": [e for e in marked if "kind" in e and e["kind"] not in IMPURITIES],
        **more,
    }


SCALARS = [place("input", "x"), place("output", "return")]


class DescriptionTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def deliver(self, descriptions, *words, status=0):
        """Each description is a dictionary, or the bytes of a file."""
        merges = []
        for index, description in enumerate(descriptions):
            is_raw = isinstance(description, bytes)
            contents = description if is_raw else json.dumps(description).encode()
            (self.folder / f"{index}.json").write_bytes(contents)
            merges += ["--merge", f"{index}.json"]
        name = "f" if is_raw else descriptions[0]["function"]["name"]
        return run(self.folder, PHASM, "discover", name, *merges, *words, status=status)

    def merged(self, descriptions, *words):
        return json.loads(self.deliver(descriptions, "--json", *words).stdout)

    def refusal(self, descriptions, *words, status=1):
        errors = self.deliver(descriptions, *words, status=status).stderr
        self.assertRegex(errors, r"\Aphasm: [^\n]+\n\Z")
        return errors
