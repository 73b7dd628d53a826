"""Takes code out of the manual's pages, and runs it as a reader would."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ["PHASM_LIBRARY"])
COMMAND = Path(os.environ["TESTED_PROGRAM"])
PAGES = sorted(page for folder in (".", "docs", "playbook") for page in ROOT.glob(f"{folder}/*.md"))
FLAGS = [f"-I{ROOT}/include", f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lphasm"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def build_and_run(source, **settings):
    with tempfile.TemporaryDirectory() as folder:
        strict = "-std=c11 -pedantic -Wall -Wextra -Werror -xc - -o program".split()
        command = [os.environ["CC"], *strict, *FLAGS, "-lm"]
        subprocess.run(command, input=source, text=True, check=True, cwd=folder)
        return subprocess.run(
            ["./program"], capture_output=True, text=True, check=True, cwd=folder, env=settings
        )


@functools.cache
def help_of(subcommand):
    return subprocess.run([COMMAND, subcommand, "--help"], capture_output=True, text=True).stdout
