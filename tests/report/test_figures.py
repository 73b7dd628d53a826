"""Checks the figures of `phasm report --json` against NumPy, and the exit statuses."""

import shutil
import unittest

import numpy as np
from harness import INPUTS, OUTPUTS, ReportTest
from numpy.testing import assert_allclose

TOLERANCE = 0.01
HELD_OUT = 500


def columns(rows, names):
    return np.column_stack([rows[name] for name in names])


def plane_residuals(rows):
    return columns(rows, INPUTS) @ [[1, 1], [1, -1]] - columns(rows, OUTPUTS)


def in_tolerances(residuals):
    return abs(residuals).max(axis=1) / TOLERANCE


def monomials(rows, degree):
    x, y = columns(rows, INPUTS).T
    return np.column_stack([x**i * y**k for i in range(degree + 1) for k in range(degree + 1 - i)])


class RowsTest(ReportTest):
    def rows(self, kind):
        return np.concatenate(
            [np.load(path) for path in sorted(self.folder.glob(f"{kind}/**/*.npy"))]
        )

    def validation(self):
        """Returns the rows that pass the range check."""
        rows = self.rows("validations")
        return rows[np.isfinite(rows["phasm.score"])]

    def assert_errors(self, summary, errors):
        self.assertEqual((summary["calls"], summary["wrong"]), (len(errors), sum(errors > 1)))
        expected = np.quantile(errors, [0.5, 0.99, 1], method="inverted_cdf")
        found = [summary[key] for key in ("median", "percentile_99", "worst")]
        assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


class Figures(RowsTest):
    def setUp(self):
        self.make("plane", 0.016)

    def answered(self):
        rows = self.validation()
        return rows[abs(rows[INPUTS[0]]) <= 0.9]

    def test_calls_are_counted_by_where_they_go(self):
        figures, rows, answered = self.figures(), self.validation(), self.answered()
        errors = in_tolerances(plane_residuals(answered))
        self.assertEqual((figures["format"], figures["version"]), ("phasm-report", 1))
        counts = {"recorded": 2000, "judged": 2000, "answered": len(answered)}
        self.assertEqual(
            figures["rows"], {"kind": "validation", "wrong": sum(errors > 1), **counts}
        )
        fallbacks = {"range": 2000 - len(rows), "uncertain": len(rows) - len(answered)}
        self.assertEqual(figures["fallbacks"], fallbacks)
        self.assert_errors(figures["errors"], errors)
        self.assert_errors(figures["unguarded_errors"], in_tolerances(plane_residuals(rows)))

    def test_outputs_are_measured_in_their_own_units_worst_first(self):
        rows, outputs = self.answered(), self.figures()["outputs"]
        self.assertEqual([output["name"] for output in outputs], OUTPUTS)
        for output, residuals in zip(outputs, plane_residuals(rows).T, strict=True):
            expected = {
                "bias": residuals.mean(),
                "rmse": np.sqrt(np.mean(residuals**2)),
                "worst_error": abs(residuals).max(),
                "standard_deviation": rows[output["name"]].std(),
                "tolerance": TOLERANCE,
                "wrong": sum(abs(residuals) > TOLERANCE),
            }
            assert_allclose([output[key] for key in expected], list(expected.values()), atol=1e-6)

    def test_the_worst_cases_come_with_their_exact_inputs(self):
        rows, cases = self.answered(), self.figures()["worst_cases"]
        worst = rows[np.argsort(-in_tolerances(plane_residuals(rows)))[:10]]
        found = [[case["inputs"][name] for name in INPUTS] for case in cases]
        self.assertEqual(found, columns(worst, INPUTS).tolist())
        self.assertEqual([case["true"] for case in cases], worst[OUTPUTS[0]].tolist())
        assert_allclose([case["predicted"] for case in cases], np.sum(found, axis=1), atol=1e-6)

    def test_the_trade_off_takes_the_best_threshold_for_each_tolerance(self):
        rows = self.validation()
        errors = in_tolerances(plane_residuals(rows))[np.argsort(abs(rows[INPUTS[0]]))]
        counts = np.arange(1, len(rows) + 1)
        points = self.figures()["trade_off"]
        for point in points:
            holds = np.cumsum(errors <= point["multiple"]) / counts >= 0.99
            self.assertEqual(point["answered"], counts[holds].max(initial=0) / 2000)
        self.assertGreater(len({point["answered"] for point in points}), 2)

    def assert_baselines(self, figures, fitted, judged):
        self.assertEqual([fit["degree"] for fit in figures["baselines"]], [1, 5])
        for fit in figures["baselines"]:
            terms = monomials(fitted, fit["degree"])
            weights = np.linalg.lstsq(terms, columns(fitted, OUTPUTS), rcond=None)[0]
            results = monomials(judged, fit["degree"]) @ weights
            errors = in_tolerances(results - columns(judged, OUTPUTS))
            self.assertEqual((fit["rows"], fit["terms"]), terms.shape)
            self.assert_errors(fit["errors"], errors)
            self.assertEqual(fit["would_do"], np.mean(errors <= 1) >= 0.99)

    def test_baselines_are_least_squares_fits_to_the_captures(self):
        figures = self.figures()
        self.assert_baselines(figures, self.rows("captures"), self.validation())
        self.assertEqual([fit["would_do"] for fit in figures["baselines"]], [False, True])

    def test_baselines_never_see_the_rows_that_judge_them(self):
        captures = self.rows("captures")
        figures = self.figures("--rows", "held-out")
        self.assert_baselines(figures, captures[HELD_OUT:], captures[:HELD_OUT])

    def test_the_expected_time_includes_fallbacks_and_audits(self):
        speed = self.figures("--audit", 0.25)["speed"]
        by_original = 1 - 0.75 * len(self.answered()) / 2000
        expected = speed["network_seconds"] + by_original * speed["original_seconds"]
        assert_allclose(speed["expected_seconds"], expected)

    def test_a_failed_model_shows_the_errors_that_it_would_make(self):
        figures = self.figures(version=2)
        self.assertEqual((figures["model"], figures["rows"]["kind"]), (2, "held-out"))
        self.assertEqual(figures["fallbacks"], {"promise_not_kept": HELD_OUT})
        errors = in_tolerances(plane_residuals(self.rows("captures")[:HELD_OUT]))
        self.assert_errors(figures["errors"], errors)


class OddValues(RowsTest):
    def test_categories_absent_values_and_constants(self):
        self.make("mixed", 1)
        figures, rows = self.figures(), self.validation()
        outputs = {output["name"]: output for output in figures["outputs"]}
        self.assertEqual(figures["errors"]["worst"], "inf")
        self.assertEqual(outputs["band"]["wrong"], sum(rows["band"]))
        self.assertNotIn("rmse", outputs["band"])
        self.assertEqual(outputs["constant"]["rmse"], 0)
        calls = [outputs[f"terms[{i}]"]["calls"] for i in range(3)]
        self.assertEqual(calls, [len(rows), sum(rows["count"] == 2), 0])
        self.assertIn("category", figures["fallbacks"])

    def test_a_baseline_fits_each_output_to_the_rows_that_have_it(self):
        self.make("mixed", 0)
        linear, polynomial = self.figures()["baselines"]
        for fit in linear, polynomial:
            self.assertLess(fit["errors"]["worst"], 0.01)

    def test_without_captures_there_are_no_baselines(self):
        self.make("plane", 0)
        shutil.rmtree(self.folder / "captures")
        self.assertEqual(self.figures("--output", "page.html")["baselines"], [])


class Provenance(RowsTest):
    def replace_validation(self, change):
        (path,) = self.folder.glob("validations/**/*.npy")
        np.save(path, change(np.load(path)))

    def test_past_a_million_rows_a_sample_is_judged(self):
        self.make("plane", 0)
        self.replace_validation(lambda rows: np.tile(rows, 501))
        rows = self.figures()["rows"]
        self.assertEqual((rows["recorded"], rows["judged"]), (1_002_000, 1_000_000))

    def test_the_page_says_if_validation_repeats_the_captures(self):
        def repeat_captures(rows):
            for name in INPUTS + OUTPUTS:
                rows[name][:500] = self.rows("captures")[name][:500]
            return rows

        self.make("plane", 0)
        page = self.folder / "report.html"
        self.report()
        self.assertNotIn("not all new", page.read_text("utf-8"))
        self.replace_validation(repeat_captures)
        self.report()
        self.assertIn("not all new:</b> 25.0% of the captured", page.read_text("utf-8"))


class Statuses(ReportTest):
    def test_a_kept_promise_passes_unless_too_few_calls_are_answered(self):
        self.make("plane", 0.005)
        share = self.figures("--check")["rows"]["answered"] / 2000
        self.report("--check", "--min-answered", share)
        self.assertIn("80% demanded", self.report("--min-answered", "80%", status=1).stderr)

    def test_a_broken_promise_fails_only_the_check_and_still_leaves_the_page(self):
        self.make("plane", 0.016)
        result = self.report("--check", status=1)
        self.assertIn("out of tolerance, and it promises at most 1%", result.stderr)
        self.assertEqual(result.stdout, f"{self.folder / 'report.html'}\n")
        self.assertIn("breaks its promise", (self.folder / "report.html").read_text("utf-8"))
        self.assertFalse(self.figures()["check"]["passed"])

    def test_a_model_that_answers_nothing_fails_with_its_advice(self):
        self.make("plane", 0)
        errors = self.report("--check", version=2, status=1).stderr
        self.assertRegex(errors, "answers nothing.*; look at")

    def test_a_model_that_answers_none_of_the_calls_fails(self):
        self.make("plane", 0)
        (path,) = self.folder.glob("validations/**/*.npy")
        rows = np.load(path, mmap_mode="r+")
        rows[INPUTS[0]] = np.resize([np.nan, 1e308, -1e308, 5], len(rows))
        rows.flush()
        self.assertIn("answers none of the 2000", self.report("--check", status=1).stderr)
        self.assertNotRegex((self.folder / "report.html").read_text("utf-8"), r"\b(nan|inf)\b")

    def test_json_writes_a_page_only_when_asked(self):
        self.make("plane", 0)
        self.figures()
        self.figures("--output", "other.html")
        self.assertEqual([path.name for path in self.home.rglob("*.html")], ["other.html"])

    def test_mistakes_are_named(self):
        self.make("plane", 0)
        for status, words, phrase in [
            (2, ["--rows", "all"], "validation or held-out"),
            (2, ["--min-answered", "95"], "from 0 to 1"),
            (2, ["--min-answered", "nan"], "from 0 to 1"),
            (2, ["--version", "0"], "--version"),
            (1, ["--version", "3"], "3"),
            (1, ["--rows", "validation"], "model 2 has no validation rows"),
            (1, ["--output", "missing/page.html"], "missing"),
            (1, ["--output", "phasm-data"], "not a plain file"),
        ]:
            with self.subTest(words):
                self.assertIn(phrase, self.report(*words, version=2, status=status).stderr)


if __name__ == "__main__":
    unittest.main()
