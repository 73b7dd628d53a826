"""Loads pages in Chromium, and checks the documents that it builds."""

import re
import shutil
import unittest
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from harness import INPUTS, OUTPUTS, ReportTest

# As root, Chromium starts only without its sandbox. No host name resolves.
BROWSER_OPTIONS = (Path(__file__).parents[1] / "support/chromium.flags").read_text().splitlines()
ELEMENTS = """html head meta title style body header nav footer section h1 h2 p div span a b i small
    code figure figcaption table thead tbody tr th td svg path rect text"""


class Document(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements, self.plots, self.texts, self.attributes = set(), Counter(), [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.elements.add(tag)
        self.attributes += attributes
        if tag == "svg":
            self.plots[dict(attributes)["aria-label"]] += 1

    def handle_data(self, data):
        self.texts.append(data.strip())

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


class Page(ReportTest):
    def load(self, **options):
        browser = shutil.which("chromium") or shutil.which("chromium-browser")
        self.assertTrue(browser, "this test needs Chromium: run scripts/setup test")
        self.report(**options)
        self.page = self.folder / "report.html"
        profile = f"--user-data-dir={self.home / 'profile'}"
        words = [browser, *BROWSER_OPTIONS, profile, "--dump-dom", self.page.as_uri()]
        document = Document(self.run_program(*words).stdout)
        self.assertLessEqual(document.elements, set(ELEMENTS.split()))
        self.assertEqual([link for link in document.values("src", "href") if link[0] != "#"], [])
        self.assertNotRegex(" ".join(document.values("d", "x", "y", "height", "style")), "nan|inf")
        return document

    def test_every_plot_is_there_and_hostile_names_are_text(self):
        self.make("plane", 0.005)
        document = self.load()
        self.assertLessEqual({*INPUTS, *OUTPUTS, "This model keeps its promise"}, {*document.texts})
        self.assertIn("A linear fit would do:", document.texts)
        plots = {
            "Histogram of errors": 1,
            "Answered share against tolerance": 1,
            "Predicted against true": 2,
            "Residual against true": 2,
            "Error over an input": 2,
        }
        self.assertEqual(document.plots, plots)
        self.assertLessEqual(
            {"dots main", "dots refused", "rug refused"}, {*document.values("class")}
        )
        self.assertNotIn("dots wrong", document.values("class"))

    def test_a_failed_model_leads_with_that_and_the_advice(self):
        self.make("mixed", 1)
        document = self.load(version=2)
        text = " ".join(document.texts)
        order = ["This model answers nothing", "look at <img src=y>.", "also set the guard's", "∞"]
        self.assertRegex(text, re.compile(".*".join(map(re.escape, order)), re.DOTALL))
        self.assertEqual(document.plots["Training curve"], 1)
        self.assertIn("dots wrong", document.values("class"))
        self.assertIn("absent from these calls", document.texts)

    def test_a_thousand_outputs_make_a_small_page_with_the_worst_first(self):
        self.make("wide", 0.01)
        document = self.load()
        self.assertEqual(next(text for text in document.texts if "field" in text), "field[999]")
        self.assertIn("988 more", document.texts)
        self.assertLess(self.page.stat().st_size, 500_000)


if __name__ == "__main__":
    unittest.main()
