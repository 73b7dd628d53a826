"""Every file that a release stored opens whole, and one from a later release is refused."""

import json
import unittest

import numpy as np
from releases import ReleaseTest

CALLS = 400


def load(path):
    return json.loads(path.read_text("utf-8"))


def numbers(text):
    return np.loadtxt(text.splitlines())


class Earlier(ReleaseTest):
    def quietly(self, *words):
        output, errors = self.phasm(*words)
        self.assertEqual(errors, "")
        return output

    def assert_holds(self, document, earlier):
        """It may have gained keys."""
        if isinstance(earlier, dict):
            for key in earlier:
                self.assertIn(key, document)
                self.assert_holds(document[key], earlier[key])
        elif isinstance(earlier, list):
            for pair in zip(document, earlier, strict=True):
                self.assert_holds(*pair)
        else:
            self.assertEqual(document, earlier)

    def test_the_model_gives_the_answers_that_it_gave(self):
        for release in self.releases():
            expected = numbers((release / "answers.txt").read_text())
            self.assertGreater(
                np.abs(numbers(self.run_program(20, "original")[0]) - expected).max(), 0.01
            )
            np.testing.assert_allclose(
                numbers(self.run_program(20, "infer")[0]), expected, atol=1e-3
            )

    def test_a_model_that_was_refuted_still_answers_nothing(self):
        for _ in self.releases():
            (self.folder / "models/1.refuted").touch()
            self.assertEqual(self.run_program(20, "infer")[0], self.run_program(20, "original")[0])

    def test_new_captures_join_the_old(self):
        for release in self.releases():
            (old,) = self.folder.glob("captures/*")
            self.run_program(CALLS, "capture")
            (new,) = set(self.folder.glob("captures/*")) - {old}
            self.assertEqual(np.load(new).dtype, np.load(old).dtype)
            self.assertEqual(np.load(new).tobytes(), np.load(old).tobytes())
            self.assertEqual(self.info("rich")["captures"]["rows"], 2 * CALLS)
            stored = load(release / "data/rich/binding.json")
            self.assert_holds(load(self.folder / "binding.json"), stored)

    def test_the_folder_is_understood_whole(self):
        for _ in self.releases():
            info = json.loads(self.quietly("info", "rich", "--json"))
            expected = {
                "ready": True,
                "current": {"version": 1, "reason": "chosen"},
                "captures": {"rows": CALLS, "passed_over": 0},
                "validation": {"rows": 20, "passed_over": 0},
                "set_aside": [{"rows": 20, "passed_over": 0}],
                "original": {
                    "calls": sum(load(path)["calls"] for path in self.folder.glob("summaries/*"))
                },
                "history": [{"lineage": {"pulled": {"registered_version": 7}}}],
            }
            self.assert_holds(info, expected)
            self.assertEqual(info["variables"][0]["observed_input"]["range"], [1, 2])

    def test_every_row_exports_as_numpy_reads_it(self):
        kinds = {"captures": "captures", "held-out": "held-out/1", "validation": "validations/1"}
        for _ in self.releases():
            for kind, folder in kinds.items():
                (shard,) = self.folder.glob(f"{folder}/*.npy")
                table = self.phasm("export", "rich", "--rows", kind)[0].splitlines()
                exported = np.genfromtxt(table, delimiter=",", names=True)
                np.testing.assert_array_equal(exported["flux"], np.load(shard)["flux"])

    def test_a_binding_has_every_type_and_a_pytorch_model(self):
        for release in self.releases():
            path = release / "types.json"
            read = [variable["type"] for variable in self.info(path)["variables"]]
            self.assertEqual(read, [variable["type"] for variable in load(path)["variables"]])

    def test_the_machine_file_reads_back(self):
        for _ in self.releases():
            path = self.data / "machine.json"
            shown = json.loads(self.quietly("roofline", "--show", path, "--json"))
            self.assert_holds(shown, load(path))

    def test_descriptions_read_back(self):
        for release in self.releases():
            for path in (release / "description.json", self.folder / "trace.json"):
                name = load(path)["function"]["name"]
                merged = self.phasm("discover", name, "--merge", path, "--json")[0]
                self.assert_holds(json.loads(merged), load(path))

    def test_a_prediction_uses_the_trace_and_the_timings(self):
        for _ in self.releases():
            original = json.loads(self.phasm("predict", "rich", "--json")[0])["original"]
            self.assertGreater(original["flops"], 0)
            self.assertGreater(original["run_seconds"], 0)


class Later(ReleaseTest):
    def postdate(self, pattern):
        self.enter(next(self.releases()))
        for path in self.data.glob(pattern):
            path.write_text(json.dumps({**load(path), "version": 99, "novelty": 1}))
        return path

    def test_json_of_a_later_version_is_refused(self):
        cases = {
            "rich/binding.json": "info rich",
            "rich/models/current.json": "report rich",
            "rich/trace.json": "predict rich",
            "machine.json": "predict rich",
        }
        for name, words in cases.items():
            with self.subTest(name):
                self.postdate(name)
                self.assertRegex(self.refusal(1, *words.split()), f"{name}.*99.*upgrade phasm")

    def test_a_later_summary_is_named_and_passed_over(self):
        self.postdate("rich/summaries/*")
        self.assertRegex(self.phasm("info", "rich")[1], "summaries/.*99.*upgrade phasm")

    def test_a_later_binding_is_kept_when_a_run_captures(self):
        later = self.postdate("rich/binding.json").read_text()
        self.assertIn("upgrade phasm", self.run_program(1, "capture")[1])
        (kept,) = self.folder.glob("set-aside/*.json")
        self.assertEqual(kept.read_text(), later)

    def test_a_shard_with_a_later_field_is_named_and_passed_over(self):
        next(self.releases())
        (shard,) = self.folder.glob("captures/*")
        np.save(shard, np.zeros(3, [*np.load(shard).dtype.descr, ("phasm.version", "u1")]))
        output, errors = self.phasm("info", "rich", "--json")
        self.assertRegex(errors, f"{shard.name}.*phasm.version.*upgrade")
        self.assertEqual(json.loads(output)["captures"]["rows"], 0)


if __name__ == "__main__":
    unittest.main()
