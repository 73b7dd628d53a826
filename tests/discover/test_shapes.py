"""The wrappers of idioms whose shapes vary capture and replay exactly."""

import re
import tempfile
import unittest
from pathlib import Path

from answers import read_answers
from building import PHASM, Replay, each, run

FOLDER = Path(__file__).resolve().parent / "idioms"
SOURCES = [FOLDER / name for name in ["loops.c", "memory.c", "driver.c"]]
ANSWERS = read_answers(SOURCES)
NAMES = re.findall(r"X\(\S+, (\w+),", SOURCES[-1].read_text())


class Shapes(unittest.TestCase):
    def test_each_wrapper_replays_its_captures(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {name: ANSWERS[name].file for name in NAMES}
        self.assertGreaterEqual(len(files), 20)
        each(
            lambda n: run(folder, PHASM, "discover", n, files[n], "--emit-c", f"{n}.wrapper.c"),
            files,
        )
        replay = Replay(folder, SOURCES)
        replay.wrap(files)
        for name in NAMES:
            with self.subTest(name):
                printed, _ = replay.capture(name)
                self.assertEqual(printed, replay.call("plain", name).stdout)
                self.assertEqual(replay.faults(name), [])


if __name__ == "__main__":
    unittest.main()
