"""Makes bindings and rows with NumPy, and reads back what the command stored."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "cli"))
from harness import CommandTest  # noqa: E402

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = {
    "bool": np.bool_,
    **{name: np.dtype(name).type for name in INTEGERS},
    "float": np.float32,
    "double": np.float64,
    "long_double": np.longdouble,
    "complex_float": np.complex64,
    "complex_double": np.complex128,
    "complex_long_double": np.clongdouble,
}
AWKWARD_NAMES = [
    *("=1+1", "+x", "-x", "@x", "<script>", 'say "hi"', "a,b", "a;=1+1", "a, =2", "'=1+1", "'q"),
    *(" padded ", "#n", "1e5", "a/b", "%2F", ".", "θ🙂", "x", "X", "sep=;", "v[0]", "!"),
]


def variable(name, kind="double", direction="in", shape=(), length=None):
    return {"name": name, "type": kind, "direction": direction, "shape": shape, "length": length}


XYZ = [variable("x"), variable("y"), variable("z", direction="out")]


def callsite(entry):
    node = {"optic": "primitive", "variable": entry["name"]}
    stride = np.dtype(TYPES[entry["type"]]).itemsize
    for count in reversed(entry["shape"]):
        node = {"optic": "array", "count": count, "stride": stride, "children": [node]}
        stride *= count
    if entry["length"]:
        node["length"] = entry["length"]
    return {"optic": "local", "name": entry["name"], "children": [node]}


def row_type(variables):
    fields = [(v["name"], v) for v in variables if v["direction"] != "out"]
    for v in variables:
        if v["direction"] != "in":
            fields.append((v["name"] + (".out" if v["direction"] == "inout" else ""), v))
    return np.dtype([(name, TYPES[v["type"]], v["shape"]) for name, v in fields])


def random_parts(random, part, count):
    """Any bits, so NaNs with payloads and subnormal numbers too, with the extremes mixed in."""
    if part.kind == "b":
        return random.integers(0, 2, count).astype(part)
    values = np.frombuffer(bytearray(random.bytes(count * part.itemsize)), part)
    if part.kind == "f":
        limits = np.finfo(part)
        edges = [0, -0.0, np.inf, -np.inf, np.nan, -np.nan, limits.max, limits.smallest_subnormal]
    else:
        edges = [0, np.iinfo(part).min, np.iinfo(part).max]
    chosen = random.random(count) < 0.2
    values[chosen] = random.choice(np.array(edges, part), chosen.sum())
    if part.kind == "f" and np.finfo(part).nmant == 63:
        # The x87 format has padding, and a leading bit that follows from the exponent.
        words = values.view(np.uint16).reshape(count, -1)
        words[:, 5:] = 0
        words[:, 3] = np.where(words[:, 4] & 0x7FFF, words[:, 3] | 0x8000, words[:, 3] & 0x7FFF)
    return values


def random_rows(random, dtype, count):
    pieces = []
    for name in dtype.names:
        base = dtype[name].base
        part = np.finfo(base).dtype if base.kind == "c" else base
        values = random_parts(random, part, count * dtype[name].itemsize // part.itemsize)
        pieces.append(values.view(np.uint8).reshape(count, -1))
    return np.frombuffer(np.hstack(pieces).tobytes(), dtype)


def every_type(random):
    shapes = [(), (1,), (3,), (2, 3), (2, 1, 2)]
    directions = ["in", "out", "inout"]
    chosen = [
        variable(kind, kind, directions[random.integers(3)], shapes[random.integers(len(shapes))])
        for kind in TYPES
    ]
    return [variable("first"), *(chosen[i] for i in random.permutation(len(chosen))), XYZ[2]]


class TablesTest(CommandTest):
    surrogates = 0

    def bind(self, variables):
        """Starts a new surrogate, which the other methods then use."""
        self.surrogates += 1
        self.name = f"s{self.surrogates}"
        self.folder = self.data / self.name
        self.folder.mkdir()
        declared = [{key: v[key] for key in ("name", "type", "direction")} for v in variables]
        binding = {"format": "phasm-binding", "version": 1, "name": self.name}
        binding |= {"variables": declared, "callsite": [callsite(v) for v in variables]}
        (self.folder / "binding.json").write_text(json.dumps(binding))

    def write(self, contents, name="rows"):
        path = self.home / name
        if isinstance(contents, np.ndarray):
            with path.open("wb") as file, warnings.catch_warnings(action="ignore"):
                np.save(file, contents)
        elif isinstance(contents, Path):
            return contents
        else:
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def stored(self):
        (shard,) = (self.folder / "captures").iterdir()
        return np.load(shard, max_header_size=10**6)

    def imported(self, variables, contents, *words):
        self.bind(variables)
        _, self.messages = self.phasm("import", self.name, self.write(contents), *words)
        return self.stored()

    def refused(self, variables, contents, *words):
        """Returns the messages, having checked that nothing was left."""
        self.bind(variables)
        output, errors = self.phasm("import", self.name, self.write(contents), *words, status=1)
        self.assertEqual((output, list(self.folder.glob("captures/*"))), ("", []))
        return errors

    def check_round_trip(self, variables, rows, *words):
        self.assertEqual(self.imported(variables, rows).tobytes(), rows.tobytes())
        self.phasm("export", self.name, "--output", "exported", *words)
        again = self.imported(variables, self.home / "exported")
        self.assertEqual((again.dtype, self.messages), (rows.dtype, ""))
        self.assertEqual(again.tobytes(), rows.tobytes())
