"""NumPy and safetensors open what phasm writes, and phasm reads what they save."""

import json
import math
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
import unittest
import warnings
import zlib
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

TOOL = os.environ["TESTED_PROGRAM"]
TYPES = [np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
TYPES += [np.float32, np.float64, np.longdouble, np.complex64, np.complex128, np.clongdouble]
ACTIVATIONS = {
    "linear": lambda x: x,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def tool(self, action, *arguments, status=0):
        command = [TOOL, action, self.folder, *arguments]
        result = subprocess.run(command, capture_output=True, env={"LC_ALL": "C"})
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def only(self, pattern):
        (path,) = self.folder.glob(pattern)
        return path


class Shards(InFolder):
    def shard(self):
        return self.only("captures/*.npy")

    def save(self, rows):
        with warnings.catch_warnings(action="ignore"):  # of versions that old NumPy cannot read
            np.save(self.shard(), rows)

    def assert_phasm_reads(self, rows):
        dump = self.tool("dump")
        self.assertEqual(dump.stderr, b"")
        self.assertEqual(dump.stdout, b"".join(row.tobytes() + bytes(4) for row in rows))

    def test_every_type_and_shape_has_its_values(self):
        self.tool("types")
        self.assertRegex(self.shard().name, r"^[0-9a-f]{16}-\w+-\d+-\d{16}-\d+\.npy$")
        rows = np.load(self.shard())
        inputs = [f"type{number + 1}" for number in range(len(TYPES))]
        self.assertEqual(
            rows.dtype.names, ("single", *inputs, "grid", "single.out", "phasm.aliasing")
        )
        for name, kind in zip(inputs, TYPES, strict=True):
            self.assertEqual(rows.dtype[name], np.dtype(kind))
            wanted = {"b": [0, 1, 0], "c": [0, 1 - 1j, 2 - 2j]}.get(np.dtype(kind).kind, [0, 1, 2])
            self.assertEqual(list(rows[name]), wanted)
        self.assertEqual(rows["single"].tolist(), [[0], [1], [2]])
        self.assertEqual(rows["single.out"].tolist(), [[1], [2], [3]])
        self.assertEqual(rows["grid"][2].tolist(), [[3, 4, 5], [6, 7, 8]])
        self.assertEqual(rows["phasm.aliasing"][1], 2**32 - 2)
        mapped = np.load(self.shard(), mmap_mode="r")
        self.assertEqual(mapped.offset % 64, 0)
        self.assertEqual(self.tool("dump").stdout, mapped.tobytes())
        del mapped
        self.save(rows[1:])
        self.assertEqual(self.tool("dump").stdout, rows[1:].tobytes())

    def test_a_model_s_rows_are_captured_rows_with_more_fields(self):
        self.tool("types")
        self.tool("of-model")
        captured = np.load(self.shard())
        validated = np.load(self.only("validations/7/*.npy"))
        more = ("phasm.model.grid", "phasm.model.single", "phasm.score", "phasm.fallback")
        self.assertEqual(validated.dtype.names, captured.dtype.names + more)
        for name in captured.dtype.names:
            np.testing.assert_array_equal(validated[name], captured[name])
        np.testing.assert_array_equal(validated["phasm.model.grid"], captured["grid"] + 2)
        np.testing.assert_array_equal(validated["phasm.model.single"], captured["single.out"] + 2)
        self.assertEqual(validated["phasm.score"].tolist(), [0, 1, 2])
        self.assertEqual(validated["phasm.fallback"].tolist(), [0, 0, 28])
        np.testing.assert_array_equal(np.load(self.only("held-out/7/*.npy")), captured)
        self.assertEqual(self.tool("dump").stdout, captured.tobytes())

    def test_held_out_rows_are_replaced_and_validations_add_up(self):
        self.tool("of-model")
        self.tool("of-model")
        self.assertEqual(len(np.load(self.only("held-out/7/*.npy"))), 3)
        self.assertEqual(len(list(self.folder.glob("validations/7/*.npy"))), 2)

    def test_names_stay_text_in_both_directions(self):
        quotes = ["it's", 'say "x"', "'\"", "a\\", "\\x41", "', '<f4'), ('", "#", "{}"]
        for names in (
            quotes,
            ["é", "soft\xadhyphen"],
            ["Δt", "温度", "𝜃", "a\u200bb", "\U000e0001"],
        ):
            with self.subTest(names=names):
                self.setUp()
                self.tool("names", *names)
                rows = np.load(self.shard())
                self.assertEqual(list(rows.dtype.names), names)
                self.save(rows[rows[names[0]] != 1])
                self.assert_phasm_reads(rows[[0, 2]])

    def test_many_variables_need_only_a_larger_header_limit(self):
        names = [f"variable_{number}" for number in range(3000)]
        self.tool("names", *names)
        rows = np.load(self.shard(), max_header_size=2**24)
        self.assertEqual(list(rows.dtype.names), names)
        self.assert_phasm_reads(rows)
        self.save(rows[:1])
        self.assert_phasm_reads(rows[:1])

    def test_a_file_saved_with_other_fields_is_passed_over_with_the_cause(self):
        self.tool("names", "x", "z")
        fields = [("x", "<f8"), ("z", "<f8")]
        cases = {
            'field "x" <f4 where the binding has "x" <f8': np.ones(2, [("x", "<f4"), fields[1]]),
            'field "x" >f8': np.ones(2, [("x", ">f8"), fields[1]]),
            'field "z" <f8 where': np.ones(2, fields[::-1]),
            'lacks the field "z"': np.ones(2, fields[:1]),
            'field "phasm.weight" <f8, which': np.ones(2, [*fields, ("phasm.weight", "<f8")]),
            "a plain array": np.ones((2, 2)),
            "with one axis": np.ones((2, 2), fields),
            "type or size that no capture has": np.ones(2, [("x", "O"), fields[1]]),
        }
        for cause, rows in cases.items():
            with self.subTest(cause):
                self.save(rows)
                dump = self.tool("dump")
                self.assertEqual(dump.stdout, b"")
                self.assertIn(cause, dump.stderr.decode())
                self.assertIn(self.shard().name, dump.stderr.decode())

    def test_a_shard_opens_after_its_writer_is_killed(self):
        delays = random.Random(1)
        for _ in range(25):
            command = [TOOL, "until-killed", self.folder]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
                self.assertEqual(writer.stdout.readline(), b"started\n")
                time.sleep(delays.uniform(0, 0.005))
                writer.kill()
            rows = np.load(self.shard())
            self.assertGreater(len(rows), 0)
            np.testing.assert_array_equal(rows["x"], np.arange(len(rows)))
            np.testing.assert_array_equal(rows["z"], rows["x"] - 3 * rows["y"])
            self.shard().unlink()


def run_network(tensors, metadata, values, stop=None):
    for index, layer in enumerate(json.loads(metadata["architecture"])["layers"][:stop]):
        weight, bias = (tensors[f"{2 * index}.{part}"] for part in ("weight", "bias"))
        values = ACTIVATIONS[layer["activation"]](values @ weight.astype(float).T + bias)
    return values


def sealed(data):
    start = re.search(rb'"crc32":"', data).end()
    blank = data[:start] + b"0" * 8 + data[start + 8 :]
    return data[:start] + b"%08x" % zlib.crc32(blank) + data[start + 8 :]


class Models(InFolder):
    def open(self, activation):
        self.setUp()
        self.tool("model", activation)
        self.path = self.only("models/1.safetensors")
        with safetensors.safe_open(self.path, "numpy") as file:
            return safetensors.numpy.load_file(self.path), file.metadata()

    def test_numpy_reproduces_the_answers_the_scores_and_the_test_vectors(self):
        for activation in ACTIVATIONS:
            with self.subTest(activation):
                tensors, metadata = self.open(activation)
                answers = np.loadtxt(self.tool("answers").stdout.splitlines())
                inputs = answers[:, :2] - tensors["codec.input.center"]
                inputs /= tensors["codec.input.scale"]
                hidden = run_network(tensors, metadata, inputs, stop=-1)
                guarded = hidden @ tensors["guard.weight"].T + tensors["guard.bias"]
                np.testing.assert_allclose(answers[:, 3], (guarded**2).sum(axis=1), rtol=1e-4)
                outputs = run_network(tensors, metadata, inputs)
                outputs = outputs * tensors["codec.output.scale"] + tensors["codec.output.center"]
                np.testing.assert_allclose(answers[:, 2:3], outputs, atol=1e-3, rtol=0)
                tested = run_network(tensors, metadata, tensors["test.inputs"])
                np.testing.assert_allclose(tensors["test.outputs"], tested, rtol=1e-7)

    def test_the_metadata_describes_the_model_and_zlib_agrees_on_the_checksum(self):
        _, metadata = self.open("silu")
        self.assertEqual((metadata["format"], metadata["version"]), ("phasm-model", "1"))
        promise = [metadata[key] for key in ("needs", "promise", "promise_kept")]
        self.assertEqual(promise, ["dense guard", "0.99", "true"])
        variables = json.loads(metadata["binding"])["variables"]
        self.assertEqual([variable["name"] for variable in variables], ["x", "y", "z"])
        self.assertEqual(json.loads(metadata["report"])["crc32"], "decoy")
        self.assertEqual(sealed(self.path.read_bytes()), self.path.read_bytes())

    def test_additions_are_ignored_unless_the_file_needs_them(self):
        tensors, metadata = self.open("tanh")
        before = self.tool("answers").stdout
        tensors["later.table"] = np.ones((2, 3, 5), np.float16)
        metadata["later"] = "anything"
        self.path.write_bytes(sealed(safetensors.numpy.save(tensors, metadata)))
        self.assertEqual(self.tool("answers").stdout, before)
        metadata["needs"] += " later"
        self.path.write_bytes(sealed(safetensors.numpy.save(tensors, metadata)))
        self.assertIn(b'needs the feature "later"', self.tool("answers", status=1).stderr)

    def test_another_program_s_file_is_refused(self):
        tensors, _ = self.open("relu")
        safetensors.numpy.save_file(tensors, self.path)
        self.assertIn(b"phasm did not write it", self.tool("answers", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
