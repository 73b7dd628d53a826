"""The flame graph, in a browser."""

import json
import re
import shutil
import subprocess
import unittest
from urllib.parse import unquote

from profiling import HERE, ProfileTest

BROWSER_OPTIONS = (HERE.parents[1] / "support/chromium.flags").read_text().splitlines()
MARKUP = "</script><img src=x>\"'\\&lt<!--µ"
STACKS = (
    f"main;solve;flux 400\nmain;solve 100\nmain;{MARKUP} 300\nmain;".encode() + b"x\x1b\xff 200"
)


class Page(ProfileTest):
    def test_it_zooms_and_searches_and_names_stay_text(self):
        browser = shutil.which("chromium") or shutil.which("chromium-browser")
        self.assertTrue(browser, "this test needs Chromium: run scripts/setup test")
        self.profile(self.file(STACKS, "<img src=y>"), "--output", "page.html")
        page = self.home / "page.html"
        page.write_text(f"{page.read_text()}<script>{(HERE / 'exercise.js').read_text()}</script>")
        words = [browser, *BROWSER_OPTIONS, f"--user-data-dir={self.home / 'browser'}"]
        words += ["--dump-dom", page.as_uri()]
        document = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True)
        seen = json.loads(unquote(re.search("<title>(.*?)</title>", document.stdout)[1]))

        trunk = {"all": [0, 100, 0], "main": [0, 100, 1]}
        rest = {MARKUP: [0, 30, 2], "solve": [30, 50, 2], "flux": [30, 40, 3], "x??": [80, 20, 2]}
        self.assertEqual(seen["start"]["boxes"], {**trunk, **rest})
        zoomed = {**trunk, "solve": [0, 100, 2], "flux": [0, 80, 3]}
        self.assertEqual(seen["zoomed"]["boxes"], zoomed)
        self.assertEqual(seen["zoomed"]["detail"], "flux: 40.0% of the run, 80.0% of solve")
        self.assertEqual(seen["reset"], seen["start"])
        self.assertCountEqual(seen["searched"]["marked"], [MARKUP, "solve", "flux"])
        self.assertEqual(seen["searched"]["found"], "80.0% of the run")
        self.assertEqual(seen["chosen"]["marked"], ["flux"])
        self.assertEqual(seen["escaped"], seen["start"])
        self.assertEqual(seen["cells"], ["<img src=y>", "solve", "flux", MARKUP, "x??"])
        self.assertNotIn("img", seen["tags"])

    def test_a_large_profile_gives_a_small_page(self):
        stacks = "".join(f"main;f{i % 10};g{i} 1\n" for i in range(100000)) + "main;wide 50\n"
        self.profile(self.file(stacks), "--output", "page.html")
        page = (self.home / "page.html").read_text()
        self.assertLess(len(page), 50000)
        self.assertIn('["wide",', page)


if __name__ == "__main__":
    unittest.main()
