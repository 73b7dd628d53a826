"""The folders of the releases, and a test that works in a copy of one's files."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RELEASES = sorted(HERE.glob("[0-9]*"))
assert RELEASES

sys.path.append(str(ROOT / "tests/cli"))
from harness import ENVIRONMENT, PHASM, CommandTest  # noqa: E402


class ReleaseTest(CommandTest):
    maxDiff = None

    def enter(self, release):
        shutil.rmtree(self.data)
        shutil.copytree(release / "data", self.data)
        self.release = release
        self.folder = self.data / "rich"

    def releases(self):
        for release in RELEASES:
            self.enter(release)
            yield release

    def start_program(self, calls, **settings):
        program = Path(PHASM).with_name(f"test_compatibility_program_{self.release.name}")
        streams = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        settings = {**ENVIRONMENT, "PHASM_AUDIT": "0", **settings}
        words = [program, str(calls)]
        process = subprocess.Popen(words, cwd=self.home, env=settings, text=True, **streams)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def run_program(self, calls, mode):
        """Returns stdout and stderr."""
        process = self.start_program(calls, PHASM_CALL_MODE=mode)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 0, errors)
        return output, errors
