"""The commands of the README and the tutorial, as they stand, and the Python that follows."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import COMMAND, FLAGS, blocks, build_and_run

SHORT_TRAINING = {"PHASM_TRAIN_STEPS": "1000"}
ORIGINAL = """#include <stdio.h>
#include <stdlib.h>
static double f_original(double x, double y) { return 3 * x * x + 2 * y; }
"""
MAIN = """int main(void) {
    for (int i = 0; i < 5000; i++) {
        f(4.0 * rand() / RAND_MAX - 2, 6.0 * rand() / RAND_MAX - 3);
    }
}
"""


class Walkthrough(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        package = f"Name: phasm\nDescription:\nVersion: 0\nLibs: {' '.join(FLAGS)}\n"
        (self.folder / "phasm.pc").write_text(package)

    def run_here(self, *command):
        settings = {
            "PATH": f"{COMMAND.parent}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(self.folder),
            "PHASM_STRICT": "1",
            **SHORT_TRAINING,
        }
        run = subprocess.run(command, cwd=self.folder, env=settings, capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def expect_answers(self, messages):
        shares = re.findall(r"answered by the model \(([\d.]+)%", messages)
        self.assertTrue(shares, messages)
        self.assertGreater(float(shares[0]), 80, messages)

    def test_the_tutorial(self):
        (self.folder / "pendulum.c").write_text("".join(blocks("docs/tutorial.md", "c")))
        script = "".join(blocks("docs/tutorial.md", "sh")).replace("--seconds 10", "--steps 1500")
        run = self.run_here("bash", "-ec", script)
        self.expect_answers(run.stderr)
        self.assertEqual(len(re.findall(r"mean period: 2\.\d+ s", run.stdout)), 6)
        self.assertTrue(list(self.folder.rglob("*.html")))

    def test_the_readme_and_its_files_in_python(self):
        (self.folder / "program.c").write_text(ORIGINAL + blocks("README.md", "c")[0] + MAIN)
        (script,) = [block for block in blocks("README.md", "sh") if "program.c" in block]
        self.expect_answers(self.run_here("bash", "-ec", script).stderr)

        filtering, evaluating = blocks("docs/formats.md", "python")
        printed = self.run_here(os.environ["NUMPY_PYTHON"], "-c", evaluating).stdout
        answer, trusted = re.fullmatch(r"\[(.*)\] (\w+)\n", printed).groups()
        self.assertAlmostEqual(float(answer), 3 * 0.5**2 + 2 * 0.25, delta=0.05)
        self.assertEqual(trusted, "True")

        self.run_here("phasm", "export", "f_model", "--torchscript")
        calling = f"import torch\n{blocks('docs/command.md', 'python')[0]}print(float(z * trusted))"
        printed = self.run_here(os.environ["TORCH_PYTHON"], "-c", calling).stdout
        self.assertAlmostEqual(float(printed), 3 * 0.5**2 + 2 * 2.0, delta=0.05)

        self.run_here(os.environ["NUMPY_PYTHON"], "-c", filtering)
        rows = self.run_here("phasm", "export", "f_model").stdout.splitlines()[1:]
        self.assertGreater(len(rows), 2000)
        self.assertGreater(min(float(row.split(",")[0]) for row in rows), 0)

    def test_exploring_from_the_program(self):
        bounded = re.sub(
            r"(PHASM_LOCAL_PRIMITIVE.*PHASM_IN\))",
            r"phasm_bounds(\1, -3, 3)",
            blocks("README.md", "c")[0],
        )
        main = f"""int main(void) {{
            {blocks("docs/explore.md", "c")[0]}
            f(0.5, 0.5);
            return phasm_count(f_model(), PHASM_COUNT_SAMPLES) != 20000 ||
                   phasm_count(f_model(), PHASM_COUNT_FALLBACKS) != 0;
        }}"""
        run = build_and_run(ORIGINAL + bounded + main, PHASM_STRICT="1", **SHORT_TRAINING)
        self.assertIn("f_model", run.stderr)


if __name__ == "__main__":
    unittest.main()
