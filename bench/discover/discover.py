#!/usr/bin/env python3
"""Runs phasm discover on every exported function of Debian's ERFA and libnova.

Usage: bench_discover [erfa | libnova]

Each run's processor time stands beside that of only parsing the files that it parsed. ERFA's
results are compared with the "Given" and "Returned" lists in its comments.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BIN = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "phasm" / "sources"
MOST_SECONDS = 60
UNBUILT = re.compile(r"t_erfa_c|misc[.]c")  # not part of either library
# What their configure scripts would have found.
FLAGS = {
    "erfa": [
        *(f'-D{name}="2.0.0"' for name in ["PACKAGE_VERSION", "SOFA_VERSION"]),
        *(f"-DPACKAGE_VERSION_{part}=0" for part in ["MAJOR", "MINOR", "MICRO"]),
    ],
    "libnova": ["-I.", '-DLIBNOVA_VERSION="0.16"', "-DHAVE_ROUND", "-DHAVE_CBRT"],
}


@dataclass
class Result:
    name: str
    file: Path
    description: dict[str, Any]
    seconds: float
    parsing_seconds: float

    def kinds(self, key: str) -> set[str]:
        return {remark["kind"] for remark in self.description[key]}

    def roots(self, key: str) -> set[str]:
        return {place["root"]["name"] for place in self.description[key]}


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(words: list[str | Path], folder: Path) -> tuple[subprocess.CompletedProcess[str], float]:
    start = child_seconds()
    done = subprocess.run(
        words,
        cwd=folder,
        env={**os.environ, "PHASM_LOG": "debug"},
        capture_output=True,
        text=True,
        timeout=MOST_SECONDS,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{words[:3]} ended with status {done.returncode}: {done.stderr}")
    return done, child_seconds() - start


def exported(source: Path, flags: list[str], work: Path) -> list[str]:
    timed(["cc", "-w", *flags, "-c", source, "-o", work / "one.o"], source.parent)
    return re.findall(r" T (\w+)", timed(["nm", work / "one.o"], work)[0].stdout)


def run_library(library: str, work: Path) -> list[Result]:
    folder = CACHE / library / "src"
    sources = [path for path in sorted(folder.glob("*.c")) if not UNBUILT.match(path.name)]
    (work / "config.h").touch()
    flags = [*FLAGS[library], f"-I{work}"]
    commands = [
        {"directory": str(folder), "file": path.name, "arguments": ["cc", *flags, "-c", path.name]}
        for path in sources
    ]
    (work / "compile_commands.json").write_text(json.dumps(commands))
    results = []
    for source in sources:
        for name in exported(source, flags, work):
            done, seconds = timed([BIN / "phasm", "discover", name, "-p", work, "--json"], folder)
            parsed = re.findall(r"parsing (.*)", done.stderr)
            _, alone = timed([BIN / "bench_parse_alone", *parsed, "--", "-w", *flags], folder)
            results.append(Result(name, source, json.loads(done.stdout), seconds, alone))
    return results


def documented(result: Result) -> tuple[set[str], set[str]]:
    """The parameters that an ERFA comment lists as given, and as returned."""
    names = {value["name"] for value in result.description["function"].get("parameters", [])}
    lists: tuple[set[str], set[str]] = (set(), set())
    sections = r"^\*\*  (Given|Returned)([^:\n]*):.*\n((?:\*\*    .*\n)+)"
    for title, rest, text in re.findall(sections, result.file.read_text(), re.MULTILINE):
        words = re.findall(r"^\*\* {4,5}((?:\w+, ?)*\w+)", text, re.MULTILINE)
        listed = names & set(re.findall(r"\w+", " ".join(words)))
        lists[title == "Returned"].update(listed)
        lists[1].update(listed if "and returned" in rest else ())
    return lists


def compare_with_comments(results: list[Result]) -> None:
    listed = 0
    differences = []
    for result in results:
        given, returned = documented(result)
        inputs, outputs = result.roots("inputs"), result.roots("outputs")
        listed += len(given) + len(returned)
        differences += [f"{result.name}: {name} is not read" for name in sorted(given - inputs)]
        differences += [f"{result.name}: {n} is not written" for n in sorted(returned - outputs)]
        differences += [
            f"{result.name}: {n} is written" for n in sorted(given & outputs - returned)
        ]
    print(f"  of {listed} parameters in its comments, {len(differences)} differ:")
    print("".join(f"    {line}\n" for line in differences), end="")


def report(library: str, results: list[Result]) -> None:
    understood = [result for result in results if not result.kinds("not_understood")]
    seconds = sum(result.seconds for result in results)
    alone = sum(result.parsing_seconds for result in results)
    worst = max(results, key=lambda result: result.seconds / result.parsing_seconds)
    print(f"{library}: {len(results)} functions")
    print(f"  fully understood: {len(understood)} ({len(understood) / len(results):.1%})")
    for key in ["not_understood", "impurities"]:
        print(f"  {key}: {dict(Counter(kind for r in results for kind in r.kinds(key)))}")
    print(f"  the rest: {' '.join(r.name for r in results if r.kinds('not_understood'))}")
    print(f"  with a cache: {sum(1 for result in results if result.description['caches'])}")
    print(f"  {seconds:.1f} s, and parsing alone {alone:.1f} s: {seconds / alone:.2f} times")
    print(f"  at worst {worst.seconds / worst.parsing_seconds:.2f} times, for {worst.name}")
    for result in results:
        if result.name == "ln_get_nutation":
            print(f"  the cache of {result.name}: {' '.join(sorted(result.roots('caches')))}")
    if library == "erfa":
        compare_with_comments(results)


def main() -> None:
    libraries = sys.argv[1:] or list(FLAGS)
    if not set(libraries) <= set(FLAGS):
        sys.exit(__doc__)
    subprocess.run([BIN.parent / "bench" / "discover" / "fetch.sh", CACHE], check=True)
    for library in libraries:
        with tempfile.TemporaryDirectory() as work:
            report(library, run_library(library, Path(work)))


if __name__ == "__main__":
    main()
