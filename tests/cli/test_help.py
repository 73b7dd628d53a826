"""What every subcommand has in common, and the help, manual page and docs that list them."""

import re
import subprocess
import unittest
from pathlib import Path

from harness import CommandTest

DOCS = Path(__file__).resolve().parents[2] / "docs"


class EveryCommand(CommandTest):
    def test_the_manual_page_renders_cleanly_and_has_all_of_the_help(self):
        words = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
        source = self.phasm("--man-page")[0]
        page = subprocess.run(words, input=source, capture_output=True, text=True, check=True)
        self.assertEqual(page.stderr, "")
        text = "".join(page.stdout.split())
        for help in self.helps().values():
            for line in help.replace("`", "").splitlines()[:-1]:
                self.assertIn("".join(re.sub("^(Usage|Options):", "", line).split()), text)
        self.assertNotIn("--child", text)

    def test_the_docs_name_every_option(self):
        docs = "".join(page.read_text() for page in DOCS.glob("*.md"))
        for command, option, _ in self.options():
            self.assertRegex(docs, rf"[` ]{option}[` =\[]", command)

    def test_help_fits_the_width_of_the_source(self):
        for help in self.helps().values():
            self.assertEqual([line for line in help.splitlines() if len(line) > 100], [])

    def test_wrong_usage_is_one_line_and_status_2(self):
        for command in self.helps():
            self.assertIn(f"see phasm {command} --help", self.refusal(2, command, "--bad"))
            if command not in ("train", "info", "console", "roofline"):  # these need no argument
                self.assertIn(f"see phasm {command} --help", self.refusal(2, command))

    def test_an_unknown_surrogate_is_one_line_and_status_1(self):
        for words in ("train", "info", "report", "export", "predict --layers 1 --width 8"):
            self.assertIn("it has golden", self.refusal(1, *words.split(), "gold"))

    def test_the_choices_in_the_help_are_those_that_are_taken(self):
        arguments = {"import": ["golden", "rows.csv"], "profile": ["--", "true"]}
        checked = 0
        for command, option, value in self.options():
            if re.fullmatch(r"[a-z0-9|-]+\|[a-z0-9-]+", value):
                words = [command, f"{option}=none", *arguments.get(command, ["golden"])]
                taken = re.search(r": use (.*); see", self.refusal(2, *words))[1]
                self.assertCountEqual(re.split(", | or ", taken), value.split("|"))
                checked += 1
        self.assertGreater(checked, 5)


if __name__ == "__main__":
    unittest.main()
