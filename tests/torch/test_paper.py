"""The paper's second figure, with the TorchScript model that the Python example trains for it."""

import re
import sys
import unittest
from pathlib import Path

from program import PROGRAM, ProgramTest

TRAIN = Path(__file__).parents[2] / "examples/paper/train.py"


class SecondFigure(ProgramTest):
    preload = ""

    def follow_any_advice_on_the_cpp_library(self):
        """conda's libtorch needs a later one than the system gives a C++ program."""
        _, log = self.execute([PROGRAM, 1], 0, {"PHASM_CALL_MODE": "infer"})
        if "GLIBCXX" in log or "CXXABI" in log:
            self.assertIn("LD_PRELOAD", log)
            self.preload = str(Path(sys.prefix) / "lib/libstdc++.so.6")

    def figure(self, mode, calls, seed):
        settings = {"PHASM_CALL_MODE": mode, "PHASM_STRICT": "1", "LD_PRELOAD": self.preload}
        output, log = self.execute([PROGRAM, calls, seed], 0, settings)
        return output.decode() + log

    def expect_good_answers(self):
        printed = self.figure("UseModel", 2000, 2)
        self.assertLess(float(re.search(r"relative RMS error: (\S+)", printed)[1]), 0.005, printed)
        self.assertLess(float(re.search(r"fallbacks: (\S+)%", printed)[1]), 5, printed)
        return printed

    def test_it_runs_from_the_file_and_then_calibrated(self):
        self.figure("capture", 4000, 1)
        (folder,) = (self.home / "phasm-data").iterdir()
        self.execute([sys.executable, TRAIN, folder, "model.pt"], 0, {})
        self.follow_any_advice_on_the_cpp_library()
        self.assertIn("never measured", self.expect_good_answers())
        self.assertIn("native engine", self.phasm("import", folder.name, "model.pt")[1])
        self.assertNotIn("never measured", self.expect_good_answers())


if __name__ == "__main__":
    unittest.main()
