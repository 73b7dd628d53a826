"""phasm predict, on real folders whose summaries are given known times."""

import html
import json
import re
import shutil
import unittest

from predicting import DATA_SHEET, PHASM, PredictTest

MACHINE = '<script>alert("&amp;")</script>'
PLOTS = ["Roofline", "Speed-up against batch size", "Speed-up against network size"]
WORK = {"calls": 3, "float_flops": 0, "double_flops": 8e6, "instructions": 2e7}
WORK |= {"bytes_read": 3e6, "bytes_written": 1e6, "distinct_bytes": 1000}


class Predict(PredictTest):
    def setUp(self):
        super().setUp()
        self.save("phasm-data/machine.json", DATA_SHEET | {"name": MACHINE})

    def rewrite_summary(self, **changes):
        (path,) = self.data.glob("plain/summaries/*")
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    def time_run(self, call_seconds, share, calls=10**6, **run):
        if not (self.data / "plain").exists():
            self.play("plain", "summary")
        original = calls * call_seconds / run.get("threads", 1)
        plain = {"threads": 1, "seconds": original / share, "original_seconds": original}
        run = plain | {"waiting_seconds": 0, "delayed_seconds": 0, "indirect": False} | run
        self.rewrite_summary(calls=calls, timed_calls=1, seconds=call_seconds, run=run)

    def predict(self, *words):
        return self.figures("predict", "plain", *words)

    def trace(self, **work):
        description = {"format": "phasm-description", "version": 1, "evidence": ["trace"]}
        description["function"] = {"name": "f", "language": "c", "parameters": []}
        description["function"]["result"] = {"name": "return", "size": 0, "classes": ["none"] * 2}
        for key in "inputs outputs constants scratch caches impurities not_understood".split():
            description[key] = []
        return description | ({"work": work} if work else {})

    def test_the_verdict_follows_the_share_of_a_slow_function(self):
        for share, verdict, start in [(0.75, "go", "Go"), (0.2, "marginal", "Marginal")]:
            self.time_run(1, share)
            figures = self.predict("--fallback", 0, "--audit", 0)
            self.assertEqual(figures["verdict"], verdict)
            self.assertAlmostEqual(figures["speedup"], 1 / (1 - share), 3)
            self.assertTrue(figures["sentence"].startswith(start))
        figures = self.predict("--fallback", "50%", "--audit", 0, "--share", "5%")
        self.assertEqual((figures["verdict"], figures["limit"]), ("no", "rest"))
        self.assertAlmostEqual(figures["speedup"], 1 / 0.975, 4)
        self.assertIn("because the function is only 5.0% of the run", figures["sentence"])

    def test_a_cheap_function_is_not_worth_it(self):
        self.time_run(5e-9, 0.9)
        figures = self.predict()
        self.assertEqual(figures["verdict"], "no")
        self.assertEqual((figures["break_even_batch"], figures["repaying_calls"]), (None, None))
        last = self.run_program(PHASM, "predict", "plain").stdout.splitlines()[-1]
        self.assertRegex(last, r"^Don't: .* the function takes 5 ns and the model \d")

    def test_a_layer_s_time_is_not_taken_for_a_gain(self):
        """A function of 40 ns, with 200 ns of Fortran's module on each side of the timer."""
        self.time_run(240e-9, 240 / 440, indirect=True)
        words = ("--layers", 0, "--batch", 960)
        figures = self.predict(*words)
        self.assertEqual(figures["verdict"], "marginal")
        self.assertIn("--plain-seconds", " ".join(figures["cautions"]))
        plain = self.predict(*words, "--plain-seconds", 0.04)
        self.assertEqual(plain["verdict"], "no")
        self.assertAlmostEqual(plain["original"]["call_seconds"] / 40e-9, 1)
        self.assertGreater(plain["model"]["overhead_seconds"], 200e-9)
        self.assertIn("same input", self.refusal("predict", "plain", "--plain-seconds", 40))
        self.time_run(240e-9, 0.5)
        original = self.predict("--plain-seconds", 0.24)["original"]
        self.assertAlmostEqual(original["call_seconds"] / 120e-9, 1)
        self.assertAlmostEqual(original["share"], 0.5)
        original = self.predict("--plain-seconds", 0.24, "--share", 0.75)["original"]
        self.assertAlmostEqual(original["call_seconds"] / 120e-9, 1)
        self.assertAlmostEqual(original["run_seconds"], 0.16)

    def test_queueing_is_taken_out_and_idling_is_kept(self):
        self.time_run(2e-3, 0.5, 1000, threads=2, waiting_seconds=1.2, delayed_seconds=0.8)
        figures = self.predict("--events", 10)
        self.assertAlmostEqual(figures["original"]["call_seconds"], 1e-3)
        self.assertAlmostEqual(figures["original"]["run_seconds"], 1.2)
        self.assertAlmostEqual(figures["events"]["before"]["latency_seconds"], 0.24)
        self.assertIn("Other programs held", " ".join(figures["cautions"]))

    def test_runs_with_different_numbers_of_threads_keep_the_time_of_a_call(self):
        self.time_run(1e-3, 0.5)
        (path,) = self.data.glob("plain/summaries/*")
        serial = path.read_text()
        self.time_run(1e-3, 0.5, threads=8)
        path.with_stem(f"{path.stem}0").write_text(serial)
        original = self.predict()["original"]
        self.assertAlmostEqual(original["call_seconds"], 1e-3)
        self.assertAlmostEqual(original["run_seconds"], (2000 + 250) / 2)
        self.assertAlmostEqual(original["share"], 0.5)

    def test_an_earlier_release_s_summary_has_no_share(self):
        self.time_run(1e-3, 0.5)
        self.rewrite_summary(run=None)
        figures = self.predict()
        self.assertEqual((figures["original"]["share"], figures["max_speedup"]), (1, None))
        self.assertIn("give --share", " ".join(figures["cautions"]))
        self.assertIn("no whole run", self.refusal("predict", "plain", "--plain-seconds", 2000))

    def test_each_kind_of_binding_has_its_features_from_either_mode(self):
        for mode in ("summary", "capture"):
            for name, widths in [
                ("plain", [2, 32, 32, 32, 1]),
                ("in_place", [6, 24, 24, 6]),
                ("tangled", [1 + 6 + 3 + 2, 32, 32, 32, 1]),
            ]:
                with self.subTest(mode=mode, name=name):
                    self.play(name, mode)
                    figures = self.figures("predict", name, "--batch", 100)
                    self.assertEqual(figures["model"]["widths"], widths)
                    self.assertEqual(figures["original"]["calls"], 400)
                    self.assertEqual("getters" in str(figures["cautions"]), name == "tangled")
                    shutil.rmtree(self.data / name)

    def test_a_trained_model_serves_unless_a_size_is_given(self):
        self.play("plain", "capture")
        self.play("model", "original")
        model = self.predict()["model"]
        self.assertEqual((model["version"], model["widths"]), (1, [2, 1]))
        model = self.predict("--layers", 1, "--width", 8, "--activation", "tanh")["model"]
        self.assertEqual((model["version"], model["widths"]), (None, [2, 8, 1]))
        self.assertIn("model 2", self.refusal("predict", "plain", "--version", 2))

    def test_a_trace_places_the_original(self):
        self.time_run(1e-3, 0.5)
        self.assertNotIn("flops", self.predict()["original"])
        self.save("phasm-data/plain/trace.json", self.trace(**WORK))
        original = self.predict()["original"]
        self.assertEqual((original["least_intensity"], original["most_intensity"]), (2, 8000))
        self.assertEqual(original["bottleneck"], "compute")
        streaming = self.trace(**WORK | {"bytes_read": 1e9, "distinct_bytes": 1e9})
        original = self.predict("--trace", self.save("t.json", streaming))["original"]
        self.assertEqual(original["bottleneck"], "memory")
        for faulty in (self.trace(), self.trace(**WORK | {"bytes_read": -1}), "{", DATA_SHEET):
            line = self.refusal("predict", "plain", "--trace", self.save("t.json", faulty))
            self.assertIn("t.json", line)

    def test_a_gpu_needs_batches_and_is_marked_unvalidated(self):
        self.time_run(5e-6, 0.9)
        single = self.predict("--device", "cuda")
        self.assertEqual((single["verdict"], single["model"]["bottleneck"]), ("no", "overhead"))
        self.assertIn(f"batches of {single['break_even_batch']}", single["sentence"])
        self.assertIn("unvalidated", " ".join(single["cautions"]))
        self.assertEqual(self.predict("--device", "cuda", "--batch", 4096)["verdict"], "go")
        self.save("phasm-data/machine.json", DATA_SHEET | {"gpu": None})
        self.assertIn("describes no GPU", self.refusal("predict", "plain", "--device", "cuda"))

    def test_what_is_lacking_is_named(self):
        self.assertIn("no surrogate", self.refusal("predict", "plain"))
        self.play("plain", "summary")
        self.assertIn("phasm roofline", self.refusal("predict", "plain", "--machine", "none"))
        self.rewrite_summary(ranges=None)
        self.assertIn("neither captures nor ranges", self.refusal("predict", "plain"))
        shutil.rmtree(self.data / "plain/summaries")
        self.assertIn("has not been timed", self.refusal("predict", "plain"))
        self.refusal("predict", status=2)
        for words in ("--batch 0", "--share 0", "--fallback 2", "--version 1 --width 4"):
            self.refusal("predict", "plain", *words.split(), status=2)

    def check_plots(self, path):
        page = path.read_text("utf-8")
        self.assertEqual([x for x in re.findall("aria-label='(.*?)'", page) if x in PLOTS], PLOTS)
        self.assertNotRegex(" ".join(re.findall(" (?:d|style)='(.*?)'", page)), "nan|inf")
        self.assertNotIn("<script", page)
        self.assertIn(MACHINE, html.unescape(page))

    def test_the_page_has_its_plots_whatever_the_figures(self):
        self.time_run(1e-3, 0.5)
        nothing = dict.fromkeys(WORK, 0) | {"calls": 1}
        for words, work in [
            ("", WORK),
            ("--device cuda --batch 65536 --layers 64 --width 4096", WORK),
            ("--layers 0 --fallback 1 --share 1", nothing),
        ]:
            trace = self.save("t.json", self.trace(**work))
            self.predict("--output", "page.html", "--trace", trace, *words.split())
            self.check_plots(self.home / "page.html")

    def test_the_report_has_the_plots_or_says_why_not(self):
        self.play("plain", "capture")
        self.play("model", "original")
        self.play("plain", "validate")
        self.run_program(PHASM, "report", "plain")
        self.check_plots(self.data / "plain/report.html")
        (self.data / "machine.json").unlink()
        self.run_program(PHASM, "report", "plain")
        page = (self.data / "plain/report.html").read_text("utf-8")
        self.assertRegex(page, "There is no prediction: .*phasm roofline")


if __name__ == "__main__":
    unittest.main()
