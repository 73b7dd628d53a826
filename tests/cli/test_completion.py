"""Tab in real shells, with the scripts that are installed."""

import fcntl
import os
import re
import select
import shutil
import subprocess
import termios
import unittest
from pathlib import Path

from harness import ENVIRONMENT, PHASM, CommandTest

SCRIPTS = Path(__file__).resolve().parents[2] / "src/cli/shells"
PATIENCE = 60

# What is typed, and the word that Tab makes of its end.
CASES = {
    "phasm roo": "roofline",
    "phasm help disc": "discover",
    "phasm --vers": "--version",
    "phasm train --sec": "--seconds",
    "phasm train golden --activation sig": "sigmoid",
    "phasm train --device cuda:1 gol": "golden",
    "phasm train --seconds=3 golden gol": "golden",
    "phasm export golden --rows=he": "--rows=held-out",
    "phasm info --tree=d": "--tree=dot",
    "phasm info --tree gol": "golden",
    "phasm info --dir other sec": "second",
    "phasm info --dir='other' sec": "second",
    "phasm info --dir ~/other sec": "second",
    "phasm use golden ": "1",
    "phasm report golden --version ": "1",
    "phasm import golden row": "rows.csv",
    "phasm report --output=row": "--output=rows.csv",
    "phasm import golden tw": "two words.csv",
    "phasm train --dir ot": "other/",
    "phasm run --replace f -- phasm-sam": "phasm-sample",
    "phasm run -- phasm-sample --dir row": "rows.csv",
}


class Completion(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(self.folder, self.home / "other/second")
        for name in ("rows.csv", "two words.csv", "other.txt"):
            (self.home / name).touch()
        programs = self.home / "programs"
        programs.mkdir()
        for name in ("phasm", "phasm-sample"):
            (programs / name).symlink_to(PHASM)
        path = f"{programs}:{os.environ['PATH']}"
        self.settings = {**ENVIRONMENT, "PATH": path, "HOME": str(self.home), "TERM": "xterm"}
        self.settings |= {"INPUTRC": os.devnull, "XDG_CONFIG_HOME": "", "XDG_DATA_HOME": ""}

    def open_shell(self, words, first_line):
        self.terminal, other_end = os.openpty()
        self.addCleanup(os.close, self.terminal)
        shell = subprocess.Popen(
            words,
            cwd=self.home,
            env=self.settings,
            **dict.fromkeys(["stdin", "stdout", "stderr"], other_end),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other_end)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        self.type(f"{first_line}; PS1='rea''dy> '\n", "ready> ")

    def type(self, keys, pattern):
        os.write(self.terminal, keys.encode())
        shown = ""
        while not (found := re.search(pattern, shown, re.S)):
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE)[0], shown)
            shown += os.read(self.terminal, 4096).decode(errors="replace")
        return found

    def press_tab(self, line):
        """Ctrl-A then puts a command in front that prints the last word."""
        keys = f"{line}\t\x01last() {{ printf '<%s%s>' '<' \"${{@: -1}}\"; }}; last \n"
        return self.type(keys, r"<<([^>]*)>.*ready> ")[1]

    def check(self, complete):
        for line, word in CASES.items():
            with self.subTest(line):
                self.assertEqual(complete(line), word)

    def test_bash(self):
        self.open_shell(["bash", "--norc", "--noprofile"], f"source '{SCRIPTS}/bash.sh'")
        self.check(self.press_tab)

    def test_zsh(self):
        shutil.copy(SCRIPTS / "zsh.zsh", self.home / "programs/_phasm")
        start = "fpath=(~/programs $fpath); autoload compinit; compinit -u -D; bindkey -e"
        self.open_shell(["zsh", "--no-rcs"], f"{start}; unsetopt auto_remove_slash")
        self.check(self.press_tab)

    def test_fish(self):
        script = "source $argv[1]; for line in $argv[2..]; complete -C $line; echo ==; end"
        words = ["fish", "--no-config", "-c", script, SCRIPTS / "fish.fish", *CASES]
        output = subprocess.check_output(words, cwd=self.home, env=self.settings, text=True)
        offers = dict(zip(CASES, output.split("==\n"), strict=False))
        self.check(lambda line: "|".join(re.findall(r"^[^\t\n]+", offers[line], re.M)))

    def test_a_wrong_line_gets_no_message(self):
        lines = ["trian x", "train --bad ", "use a b c ", "train --bad=", "use ../.. ", "help a b"]
        for line in lines:
            _, errors = self.phasm("--complete", *line.split(" "), settings={"PHASM_SEED": "bad"})
            self.assertEqual(errors, "")

    def test_hidden_options_are_not_offered(self):
        output, _ = self.phasm("--complete", "train", "--")
        self.assertIn("--seconds\t", output)
        self.assertNotIn("--child", output)


if __name__ == "__main__":
    unittest.main()
