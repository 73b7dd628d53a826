#!/usr/bin/python3
"""Usage: bench_profile

Times `phasm profile` on files of a million stacks, beside awk counting the same frames, and sets
a program's time under each sampler beside its time alone. Prints Markdown.
"""

import json
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent
PHASM = BUILD / "bin/phasm"
PROGRAM = BUILD / "bench/profile/program"
STACKS = 1_000_000
FUNCTIONS = 5000
ROUNDS = 7
AWK_FOLDED = ["awk", "-F[; ]", "{ for (i = 1; i < NF; i++) total[$i] += $NF }"]
AWK_PERF = ["awk", r"/^\t/ { total[$2]++ }"]


def stacks() -> Iterator[list[str]]:
    """Random walks, 10 to 30 calls deep, in a program whose functions each have three callees."""
    chance = random.Random(1)
    names = [f"physics_routine_{i}" for i in range(FUNCTIONS)]
    callees = {name: chance.choices(names, k=3) for name in ["main", *names]}
    for _ in range(STACKS):
        stack = ["main"]
        for choice in chance.choices(range(3), [6, 3, 1], k=chance.randint(10, 30)):
            stack.append(callees[stack[-1]][choice])
        yield stack


def timed(*words: str | Path) -> tuple[float, str]:
    """The processor time, and the output."""
    start = os.times()
    output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    end = os.times()
    seconds = end.children_user + end.children_system
    return seconds - start.children_user - start.children_system, output


def read_files(folder: Path) -> None:
    folded, script = folder / "folded", folder / "script"
    with folded.open("w") as one, script.open("w") as other:
        for stack in stacks():
            one.write(";".join(stack) + " 1\n")
            frames = "".join(f"\t 11a0 {name}+0x1c (/solver)\n" for name in reversed(stack))
            other.write(f"solver 4711 93.512345: 1001001 cpu-clock:\n{frames}\n")
    print("| A million stacks | MB | phasm profile, s | awk, s | Ratio |\n|---|---|---|---|---|")
    for title, path, awk in (("folded", folded, AWK_FOLDED), ("perf script", script, AWK_PERF)):
        seconds, output = timed(PHASM, "profile", "--json", "--dir", folder, path)
        if json.loads(output)["samples"] != STACKS:
            raise SystemExit(f"some stacks of the {title} file were not counted")
        peer = timed(*awk, path)[0]
        size = path.stat().st_size / 1e6
        print(f"| {title} | {size:.0f} | {seconds:.1f} | {peer:.1f} | {seconds / peer:.2f} |")


def program_seconds(folder: Path, sampler: str, depth: int) -> float:
    """NaN if the sampler cannot be had."""
    command: list[str | Path] = [PHASM, "profile", "--sampler", sampler, "--dir", folder, "--"]
    words = [*(command if sampler else []), PROGRAM, str(depth)]
    output = subprocess.run(words, check=False, capture_output=True, text=True).stdout
    found = re.search(r"took (\S+)", output)
    return float(found[1] if found else "nan")


def sample_programs(folder: Path) -> None:
    print("\n| Frames | Alone, s | Own sampler / alone | perf / alone |\n|---|---|---|---|")
    for depth in (20, 200, 1000):
        rounds = [
            [program_seconds(folder, sampler, depth) for sampler in ("", "own", "perf")]
            for _ in range(ROUNDS)
        ]
        alone, own, perf = (min(column) for column in zip(*rounds, strict=True))
        print(f"| {depth} | {alone:.3f} | {own / alone:.3f} | {perf / alone:.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        read_files(Path(scratch))
        sample_programs(Path(scratch))
