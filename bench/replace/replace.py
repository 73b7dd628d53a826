#!/usr/bin/python3
"""Usage: bench_replace [STEPS [pointing|earth]]

Captures, trains and speeds up two programs that know nothing of phasm. Each whole run, start-up
included, is timed beside the plain program, on other inputs than those that were captured. It needs
Debian's python3-erfa.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BUILD = Path(__file__).resolve().parent.parent
HERE = BUILD / "bench/replace"
PHASM = BUILD / "bin/phasm"
ROUNDS = 3


@dataclass
class Program:
    name: str
    words: list[str | Path]  # followed by a count, a seed and the file for its results
    count: int
    function: str
    header: Path
    tolerance: str
    row: int  # doubles in each result
    judged: slice  # those whose distance from the original's is the error
    unit: str
    units_in_one: float


PROGRAMS = [
    Program(
        name="pointing",
        words=[BUILD / "examples/bin/pointing"],
        count=100_000,
        function="palRefro",
        header=Path("/usr/include/star/pal.h"),
        tolerance="0.1%",
        row=2,
        judged=slice(1, 2),
        unit="arcsec",
        units_in_one=180 * 3600 / math.pi,
    ),
    Program(
        name="earth",
        words=["/usr/bin/python3", HERE / "earth.py"],
        count=200_000,
        function="eraEpv00",
        header=HERE / "epv00.h",
        tolerance="0.1%",
        row=6,
        judged=slice(0, 3),
        unit="km",
        units_in_one=149_597_870.7,
    ),
]


def run(words: list[str | Path], mode: str = "original") -> tuple[float, str]:
    """Returns the seconds that it took, and what it said on stderr."""
    start = time.perf_counter()
    result = subprocess.run(
        words,
        env={**os.environ, "PHASM_CALL_MODE": mode, "PHASM_STRICT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{result.stderr}")
    return time.perf_counter() - start, result.stderr


def rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def measure(program: Program, steps: str) -> str:
    replace: list[str | Path] = [PHASM, "run", "--replace", program.function]
    replace += ["--header", program.header, "--", *program.words]
    run([*replace, str(program.count), "1", "captured"], "capture")
    run([PHASM, "train", program.function, "--steps", steps, "--tolerance", program.tolerance])

    fresh = [str(program.count), "2"]
    plain = replaced = math.inf
    for _ in range(ROUNDS):
        plain = min(plain, run([*program.words, *fresh, "plain"])[0])
        seconds, said = run([*replace, *fresh, "replaced"], "infer")
        replaced = min(replaced, seconds)
    print(said, end="", file=sys.stderr)

    difference = (np.fromfile("replaced") - np.fromfile("plain")).reshape(-1, program.row)
    errors = np.linalg.norm(difference[:, program.judged], axis=1) * program.units_in_one
    answered = re.search(r"answered by the model \(([\d.]+%)\)", said)
    cells = [
        program.name,
        f"`{program.function}`",
        f"{plain:.2f} s",
        f"{replaced:.2f} s",
        f"{plain / replaced:.1f}×",
        answered[1] if answered else "none",
        f"{rounded(math.sqrt(np.mean(errors**2)))} {program.unit}",
        f"{rounded(errors.max())} {program.unit}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    steps = sys.argv[1] if len(sys.argv) > 1 else "30000"
    chosen = [program for program in PROGRAMS if sys.argv[2:] in ([], [program.name])]
    if not steps.isdigit() or not chosen:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["PHASM_DIR"] = folder
        rows = [measure(program, steps) for program in chosen]
    print("| Program | Replaced | Plain | With phasm | Speed-up | Answered | RMS error | Worst |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
