"""Usage, exit statuses and `phasm info`: all that needs no libtorch."""

import json
import shutil
import unittest

import numpy as np
from harness import CommandTest


class Usage(CommandTest):
    def test_help_and_version_go_to_stdout(self):
        self.assertRegex(self.phasm("--version")[0], r"\Aphasm \d+\.\d+\.\d+\n\Z")
        self.assertRegex(self.phasm("--help")[0], r"(?s)train .*info ")
        self.assertIn("--tree[=text|dot]", self.phasm("help", "info")[0])
        output, errors = self.phasm("train", "--help", settings={"PHASM_SEED": "bad"})
        self.assertIn("--seconds S", output)
        self.assertNotIn("--child", output)
        self.assertEqual(errors, "")
        self.assertIn("Usage:", self.phasm(status=2)[1])

    def test_wrong_usage_exits_with_2_and_names_the_word(self):
        cases = {
            "trian": 'no command "trian"',
            "--json info": "options follow the command",
            "train --second 3": "no option --second; see phasm train --help",
            "train -x": "no option -x;",
            "train --seconds": "--seconds needs a value",
            "train --dir --json": "--dir needs a value",
            "train --seconds -1": "--seconds -1: use a positive number",
            "train --steps=1.5": "--steps 1.5: use a whole number",
            "train --device tpu": "use cpu, cuda or cuda:N",
            "train --layers 65": "from 0 to 64",
            "train --width 0": "from 1 to 4096",
            "train --threads nan": "from 1 to",
            "train --activation elu": "use linear, silu, tanh, relu, gelu or sigmoid",
            "train --quiet=1": "--quiet takes no value",
            "train --child": "descriptor 3",
            "info a b": '"b" is one argument too many',
            "info --tree": "--tree needs",
            "info golden --tree=png": "use text or dot",
            "info golden --tree --json": "either",
        }
        for words, cause in cases.items():
            with self.subTest(words):
                self.assertIn(cause, self.refusal(2, *words.split()))

    def test_a_bad_setting_is_an_error(self):
        settings = {"PHASM_TRAIN_SECONDS": "soon", "PHASM_LOG": "off"}
        self.assertIn("PHASM_TRAIN_SECONDS=soon", self.refusal(2, "train", settings=settings))

    def test_an_option_outranks_its_setting(self):
        settings = {"PHASM_DIR": "elsewhere"}
        self.assertIn("no surrogates in", self.phasm("info", settings=settings)[0])
        self.assertIn("golden", self.phasm("info", "--dir", self.data, settings=settings)[0])

    def test_an_unknown_name_lists_the_known(self):
        self.copy_golden("second")
        (self.data / "not-a-surrogate").mkdir()
        for words in (["info", "gold"], ["train", "../phasm-data/golden"], ["info", "--", "-\n"]):
            self.assertIn("; it has golden, second\n", self.refusal(1, *words))

    def test_results_that_cannot_be_written_are_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write", self.phasm("info", status=1, stdout=full)[1])

    def test_training_without_captures_fails(self):
        shutil.rmtree(self.folder / "captures")
        self.assertIn("there are no captures in", self.refusal(1, "train"))
        self.assertIn("phasm: golden: there are no captured", self.refusal(1, "train", "golden"))
        output, _ = self.phasm("train", "golden", "--json", status=1)
        self.assertIn("no captured rows", json.loads(output)["surrogates"][0]["error"])

    def test_a_child_reports_its_failure_on_descriptor_3(self):
        (shard,) = self.folder.glob("captures/*")
        shard.write_text("not an array of any kind")
        note, failure = self.as_child("golden", 1, settings={"PHASM_ENGINE": "the host's fault"})
        self.assertRegex(note, r"\AW golden: passing over ")
        self.assertRegex(failure, r"\AE there are no captured rows ")


class Info(CommandTest):
    def test_json_agrees_with_numpy(self):
        (shard,) = self.folder.glob("captures/*")
        rows = np.load(shard)
        info = self.info("golden")
        self.assertEqual(info["captures"]["rows"], len(rows))
        self.assertEqual(info["captures"]["bytes"], shard.stat().st_size)
        self.assertEqual((info["versions"], info["ready"]), ([1], True))
        variables = {variable["name"]: variable for variable in info["variables"]}
        self.assertEqual(variables["samples"]["shape"], [3])
        self.assertEqual(variables["θ"]["input_range"], [min(rows["θ"]), max(rows["θ"])])
        after = rows["total.out"]
        self.assertEqual(variables["total"]["output_range"], [min(after), max(after)])
        total = info["model"]["report"]["outputs"][0]
        held_out = np.load(next(self.folder.glob("held-out/1/*")))
        self.assertAlmostEqual(total["standard_deviation"], np.std(held_out["total.out"]))
        self.assertEqual(variables["total"]["observed_output"]["range"], [min(after), max(after)])
        declared = {"absolute": [1, 1], "relative": 0.01, "declared": True}
        self.assertEqual(variables["total"]["tolerance"], declared)
        tenth = np.std(rows["turned"]) / 10
        self.assertAlmostEqual(variables["turned"]["tolerance"]["absolute"][0], tenth, delta=0.5)
        self.assertNotIn("tolerance", variables["status"])
        (law,) = info["laws"]
        self.assertEqual((law["weights"]["kind"], law["total"]), ([0.125], 30))
        self.assertEqual(info["original"]["mean_seconds"], 0.0025)
        self.assertEqual(self.info()["surrogates"], [info])

    def test_text_shows_variables_captures_and_errors(self):
        for version in (2, 3, 7):
            models = self.folder / "models"
            shutil.copy(models / "1.safetensors", models / f"{version}.safetensors")
        shutil.copytree(self.folder / "captures", self.folder / "set-aside/0123456789abcdef")
        output, errors = self.phasm("info", "golden")
        self.assertEqual(errors, "")
        for pattern in (
            r"mass +in +double +\(\) +1 to 159202 +1 to 159202\n",
            r"total +inout +double +\(\) +1 \+ 1% +0 to 6, then ",
            r"turned +out +double +\(\) +5\.\d+ \(from training\) ",
            r"balance: total.out \+ turned = θ \+ sum\(samples\) \+ total \+ 0.125 kind \+ 30\n",
            r"Original: +2.5 ms a call \(1 ms to 4 ms\), timed on 100 of 400 calls\n",
            r"Promise: +that 90% of answered calls are within tolerance; kept\n",
            r"Held out: +it answers 97.4% of 116 calls, 100% of those within tolerance\n",
            r"Captures: +400 rows in 1 file ",
            r"Set aside: +400 rows in 1 file .* in set-aside/0123456789abcdef\n",
            r"\n3 +promise kept .*\n7 \(current\) +promise kept ",
            r"model 7 fits the binding",
            r"Network: +\d+-8-8-3 silu",
            r"\ntotal( +[-+.e\d]+){4} +[.\d]+%\n",
        ):
            self.assertRegex(output, pattern)

    def test_validation_rows_are_judged_by_the_binding_s_tolerance(self):
        (shard,) = self.folder.glob("validations/1/*")
        rows = np.load(shard, mmap_mode="r+")
        rows["phasm.fallback"] = [28] * 4 + [0] * 16
        rows["phasm.model.total"][2:8] += 1.5
        rows.flush()
        validation = self.info("golden")["validation"]
        self.assertEqual([validation[key] for key in ("rows", "answered", "wrong")], [20, 16, 4])
        self.assertRegex(
            self.phasm("info", "golden")[0],
            r"Validation: +20 rows .*; it answers 80% of 20 calls, 75% of those within tolerance\n",
        )
        path = self.folder / "binding.json"
        path.write_text(path.read_text().replace('"absolute": 1,', '"absolute": 2,'))
        self.assertEqual(self.info("golden")["validation"]["wrong"], 0)

    def test_a_folder_may_hold_only_a_summary(self):
        for name in ("captures", "models", "held-out", "validations"):
            shutil.rmtree(self.folder / name)
        (path,) = self.folder.glob("summaries/*")
        summary = json.loads(path.read_text("utf-8"))
        summary["ranges"][0]["not_finite"] = 3
        path.write_text(json.dumps(summary))
        output = self.phasm("info", "golden")[0]
        self.assertRegex(output, r"Tolerance +Observed range\nmass .* 1 to 159202 and 3 not finite")
        self.assertRegex(output, r"Models: +none; capture calls, then run phasm train\n")
        info = self.info("golden")
        self.assertEqual(info["variables"][0]["observed_input"]["not_finite"], 3)
        self.assertEqual((info["original"]["calls"], info["ready"]), (400, False))

    def test_the_table_gives_the_state_of_each(self):
        shutil.rmtree(self.copy_golden("fresh") / "models")
        (self.copy_golden("damaged") / "models/2.safetensors").write_text("oops")
        (self.copy_golden("garbled") / "binding.json").write_text("{")
        (self.copy_golden("deployed") / "binding.json").unlink()
        binding = self.copy_golden("changed") / "binding.json"
        binding.write_text(binding.read_text().replace('"mass"', '"weight"'))
        table = self.phasm("info")[0]
        for name, state in {
            "golden": "ready",
            "deployed": "ready",
            "fresh": "not trained",
            "damaged": "model cannot be read",
            "garbled": "binding cannot be read",
            "changed": "model does not fit the binding",
        }.items():
            self.assertRegex(table, rf"\n{name} .*  {state}\n")
        self.assertIn("model 2 is cut short", self.phasm("info", "damaged")[0])
        self.assertIn('"weight"', self.info("changed")["model_error"])
        self.assertIn("binding.json", self.refusal(1, "info", "garbled"))

    def test_a_file_can_stand_for_a_name(self):
        model, binding = self.folder / "models/1.safetensors", self.folder / "binding.json"
        self.assertEqual(self.info(model)["model"], self.info("golden")["model"])
        self.assertIn("Held-out RMSE", self.phasm("info", model)[0])
        self.assertNotIn("Trained range", self.phasm("info", binding)[0])
        tree = self.phasm("info", "golden", "--tree")[0]
        self.assertIn("samples", tree)
        for path in (model, binding):
            self.assertEqual(self.phasm("info", "--tree", path)[0], tree)
        self.assertRegex(self.phasm("info", "--tree=dot", binding)[0], r"\Adigraph ")
        self.assertIn("missing.json", self.refusal(1, "info", "missing.json"))


if __name__ == "__main__":
    unittest.main()
