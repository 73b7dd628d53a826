#!/usr/bin/python3
"""Usage: bench_predict [WORD...]

Sets what `phasm predict` says beside what then happens, and `phasm roofline` beside OpenBLAS, as
Markdown. With words, it takes only the cases whose titles have one. It exits with 1 if a target is
missed.

An answered call is predicted from the network's size, before training. The speed-up is predicted
after training, which tells the share of fallbacks, and before the program has run with the model.
Where the command asks for the time of a plain run, it gets it.
Times are processor times of whole processes, on other inputs than those that were captured.
"""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent
HERE = BUILD / "bench/predict"
PHASM = BUILD / "bin/phasm"
CAPTURES = 40_000  # but for the examples, whose run is their capture
ROUNDS = 5  # through all the cases, so that a spell of other work spoils no median
ROUND_SECONDS = 0.1
MOST_RUNS = 3  # in a round
ORIGINAL_SECONDS = 3  # after which a case's original is run no more
GO, MARGINAL = 1.5, 1.1
MEDIAN_ERROR, WORST_ERROR, PEAK_MARGIN = 0.2, 0.4, 1.25


@dataclass(frozen=True)
class Case:
    name: str
    calls: int
    layers: int = 3
    width: int = 32
    batch: int = 1
    other: int = 0  # times the function's own time, in the rest of the program
    is_example: bool = False

    @property
    def title(self) -> str:
        kind = ", the example" if self.is_example else ""
        return f"`{self.name}`{kind}" + (f", 1/{self.other + 1} of the run" if self.other else "")

    @property
    def words(self) -> list[str | Path]:
        """To be followed by a count and a seed."""
        if self.is_example:
            return [BUILD / "examples/bin" / self.name]
        return [HERE / "program", self.name, str(self.batch), str(self.other)]


CASES = [
    Case("refraction", 60_000, is_example=True),
    Case("kinetics", 25_000, is_example=True),
    Case("binomial", 20_000, is_example=True),
    Case("solenoid", 40_000, 3, 48, is_example=True),
    Case("fuel_pin", 60_000, is_example=True),
    Case("refraction", 65_536, 2, 16),
    Case("refraction", 65_536, 3, 64),
    Case("refraction", 65_536, 3, 64, batch=16),
    Case("refraction", 65_536, 3, 64, batch=1024),
    Case("refraction", 65_536, 4, 128),
    Case("refraction", 65_536, 4, 128, batch=1024),
    Case("refraction", 10_000, 3, 64, other=3),
    Case("refraction", 2_000, 3, 64, other=19),
    Case("bessel_J0", 2_048_000),
    Case("bessel_J0", 2_048_000, batch=1024),
    Case("hyperg_U", 256_000),
    Case("hyperg_U", 256_000, batch=64),
    Case("hyperg_U", 256_000, 4, 128),
]


def run(*words: object, **settings: object) -> str:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PHASM_")}
    environment |= {key: str(value) for key, value in settings.items()}
    done = subprocess.run(list(map(str, words)), env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    return done.stdout


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Trial:
    """Cases of one function share its captures, and those of one size its model."""

    def __init__(self, case: Case, home: Path) -> None:
        self.case = case
        self.home = home
        self.data = home / ("examples" if case.is_example else "program")
        self.folder = self.data / case.name
        self.version = 0
        self.times: dict[str, list[float]] = defaultdict(list)

    def start(self, mode: str, *words: object, **settings: object) -> str:
        return run(*words, PHASM_CALL_MODE=mode, PHASM_DIR=self.data, PHASM_STRICT=1, **settings)

    def program(self, mode: str, calls: int, seed: int, **settings: object) -> None:
        self.start(mode, *self.case.words, calls, seed, "--plain", **settings)

    def phasm(self, command: str, *words: object) -> Any:
        return json.loads(
            run(PHASM, command, self.case.name, "--json", *words, PHASM_DIR=self.data)
        )

    def runs(self, mode: str, seed: int, seconds: float) -> list[float]:
        """Times a few, with seeds from that one on, but stops after so many seconds."""
        pin = {"PHASM_MODEL_VERSION": self.version} if mode == "infer" else {}
        times: list[float] = []
        while sum(times) < seconds and len(times) < MOST_RUNS:
            start = processor_seconds()
            self.program(mode, self.case.calls, seed + len(times), **pin)
            times.append(processor_seconds() - start)
        return times

    def watch(self) -> None:
        if self.case.is_example:
            self.program("capture", self.case.calls, 1)
            return
        if not self.folder.exists():
            self.program("capture", CAPTURES, 1)
        shutil.rmtree(self.folder / "summaries")
        self.program("summary", self.case.calls, 1)

    def predict(self, machine: str, *words: object) -> Any:
        path = self.home / machine
        return self.phasm("predict", "--machine", path, "--batch", self.case.batch, *words)

    def train(self, *size: object) -> int:
        note = self.home / "-".join(map(str, (self.data.name, self.case.name, *size)))
        if not note.exists():
            steps = 1000 if self.case.width > 64 else 3000
            trained = self.phasm("train", *size, "--steps", steps, "--tolerance", "2%", "--quiet")
            note.write_text(str(trained["surrogates"][0]["model"]))
        return int(note.read_text())

    def foresee(self) -> None:
        size = ("--layers", self.case.layers, "--width", self.case.width)
        self.watch()
        first = self.predict("machine.json", *size)
        self.answer = first["model"]["answer_seconds"]
        self.by_roofs = self.predict("data-sheet.json", *size)["model"]["answer_seconds"]
        plain: tuple[object, ...] = ()
        if any("--plain-seconds" in caution for caution in first["cautions"]):
            plain = ("--plain-seconds", statistics.median(self.runs("original", 1, 0.5)))
        self.early = self.predict("machine.json", *size, *plain)
        self.version = self.train(*size)
        self.late = self.predict("machine.json", "--version", self.version, *plain)

    def time_answer(self, key: str, *words: object) -> None:
        output = self.start("infer", *words, PHASM_MODEL_VERSION=self.version, PHASM_AUDIT=0)
        self.times[key].append(1e-9 * float(re.findall(r"model: (\S+) ns", output)[0]))

    def measure(self, seed: int) -> None:
        if sum(self.times["original"]) < ORIGINAL_SECONDS:
            self.times["original"] += self.runs("original", seed, ROUND_SECONDS)
        self.times["infer"] += self.runs("infer", seed, ROUND_SECONDS)
        if self.case.name == "fuel_pin":
            self.time_answer("answer", HERE / "pin", self.folder / "binding.json")
            self.time_answer("from Fortran", *self.case.words, 200, seed)
        else:
            self.time_answer("answer", *self.case.words, 200, seed)


@dataclass
class Result:
    answer_error: float
    speedup_error: float
    data_sheet_error: float  # of an answered call
    verdicts: set[str]


def verdict_of(speedup: float) -> str:
    return "go" if speedup >= GO else "marginal" if speedup >= MARGINAL else "no"


def print_row(trial: Trial) -> Result:
    case, late = trial.case, trial.late
    times = {key: statistics.median(values) for key, values in trial.times.items()}
    speedup, answer = times["original"] / times["infer"], times["answer"]
    aside = f" ({1e9 * times['from Fortran']:,.0f} from Fortran)" if "from Fortran" in times else ""
    verdicts = late["verdict"], verdict_of(speedup)
    result = Result(
        trial.answer / answer - 1,
        late["speedup"] / speedup - 1,
        trial.by_roofs / answer - 1,
        {*verdicts},
    )
    print(
        f"| {case.title} | {1e6 * late['original']['call_seconds']:.3g}"
        f" | {case.layers}×{case.width} | {case.batch:,}"
        f" | {1e9 * trial.answer:,.0f} | {1e9 * answer:,.0f}{aside} | {result.answer_error:+.0%}"
        f" | {trial.early['speedup']:.3g} | {late['speedup']:.3g} | {speedup:.3g}"
        f" | {result.speedup_error:+.0%} | {', '.join(dict.fromkeys(verdicts))} |"
    )
    return result


def summarize(title: str, errors: list[float]) -> bool:
    median, worst = statistics.median(map(abs, errors)), max(map(abs, errors))
    print(f"| {title} | {median:.0%} | {worst:.0%} |")
    return median <= MEDIAN_ERROR and worst <= WORST_ERROR


def compare_cases(cases: list[Case], home: Path) -> bool:
    trials = [Trial(case, home) for case in cases]
    for trial in trials:
        print(f"predicting {trial.case.title}", file=sys.stderr)
        trial.foresee()
    for turn in range(ROUNDS):
        print(f"measuring, round {turn + 1} of {ROUNDS}", file=sys.stderr)
        for trial in trials:
            trial.measure(seed=10 * (turn + 1))
    print(
        "| Function | Original, µs | Network | Batch | Answer predicted, ns | Measured, ns | Error"
        " | Speed-up before training | Predicted | Measured | Error | Verdict |\n"
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|"
    )
    results = [print_row(trial) for trial in trials]
    print("\n| Error of | Median | Worst |\n|---|--:|--:|")
    met = summarize("an answered call", [result.answer_error for result in results])
    met &= summarize("the speed-up", [result.speedup_error for result in results])
    summarize("an answered call, by the roofs alone", [each.data_sheet_error for each in results])
    differing = sum(len(result.verdicts) > 1 for result in results)
    opposed = sum(result.verdicts == {"go", "no"} for result in results)
    print(
        f"\nOf {len(results)} verdicts, {differing} differ from that of the measured speed-up,"
        f" and {opposed} are on the wrong side."
    )
    return met and opposed == 0


def openblas_rate(routine: str, threads: int, vector_bits: int) -> float:
    """OpenBLAS may take a new processor for an old one, so it is also told what it has."""
    words = (sys.executable, HERE / "gemm.py", routine)
    rate = float(run(*words, OPENBLAS_NUM_THREADS=threads))
    if core := {256: "Haswell", 512: "SkylakeX"}.get(vector_bits):
        rate = max(rate, float(run(*words, OPENBLAS_NUM_THREADS=threads, OPENBLAS_CORETYPE=core)))
    return rate


def compare_peaks(machine: Any) -> bool:
    print("| GFLOP/s | Cores | `phasm roofline` | OpenBLAS | Ratio |\n|---|--:|--:|--:|--:|")
    ratios: list[float] = []
    for routine, key, cores in (
        ("sgemm", "float_gflops", 1),
        ("sgemm", "float_gflops", machine["cores"]),
        ("dgemm", "double_gflops", 1),
    ):
        peak = machine[key]["one_core" if cores == 1 else "all_cores"]
        rate = openblas_rate(routine, cores, machine["vector_bits"])
        ratios.append(peak / rate)
        print(f"| `{routine}` | {cores} | {peak:.1f} | {rate:.1f} | {peak / rate:.2f} |")
    print(flush=True)
    return 1 <= ratios[0] <= PEAK_MARGIN


def main(words: list[str]) -> int:
    cases = [case for case in CASES if not words or any(word in case.title for word in words)]
    if not cases:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        options = ("--output", home / "machine.json", "--device", "cpu", "--json")
        machine = json.loads(run(PHASM, "roofline", *options))
        kernel = machine.pop("engine")["kernel"]
        (home / "data-sheet.json").write_text(json.dumps(machine))
        print(f"{machine['name']}, {machine['ghz']:.1f} GHz, with the {kernel} kernel.\n")
        met = compare_peaks(machine)
        met &= compare_cases(cases, home)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
