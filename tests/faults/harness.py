"""Runs host.c and the phasm command under faults, and checks what they leave behind.

The installation, the data folder and TMPDIR all have spaces and accents in their paths. With
FAULTS_FULL=1 a test tries every moment, or many, where it would otherwise try a seeded few.
"""

import atexit
import collections
import contextlib
import ctypes
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy's idle threads spin at each fork

import numpy as np  # noqa: E402
from safetensors.numpy import load_file  # noqa: E402

FULL = os.environ.get("FAULTS_FULL") == "1"
ONWARDS = 1 << 60
PR_SET_CHILD_SUBREAPER = 36
X_FACTOR, Y_FACTOR, SERIAL_BITS = 0xC13FA9A903, 0x91E10DA5C7, 30  # as in subjects.c and host.c
RECORDING_MODES = ["capture", "validate", "summary", "explore", "adapt"]
# The library starts the command without LD_PRELOAD.
WRAPPER = """#!/bin/bash
read -r FAULT <"$COMMAND_FAULT"
export FAULT LD_PRELOAD="$INTERPOSER"
exec "$0-itself" "$@"
"""


def install(root):
    """Copies the programs to where any user can run them. Returns the command and the library."""
    command, library = Path(os.environ["TESTED_COMMAND"]), Path(os.environ["TESTED_LIBRARY"])
    built, prefix = os.path.commonpath([command, library]), root / "installé ici"
    for file in command, library, library.parent / "phasm/libphasm_torch.so":
        (prefix / file.relative_to(built)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, prefix / file.relative_to(built))
    command = prefix / command.relative_to(built)
    command.rename(f"{command}-itself")
    command.write_text(WRAPPER)
    command.chmod(0o755)
    return command, prefix / library.relative_to(built)


os.umask(0o022)
ROOT = Path(tempfile.mkdtemp()).resolve()
ROOT.chmod(0o755)
atexit.register(shutil.rmtree, ROOT)
COMMAND, LIBRARY = install(ROOT)
HOST = shutil.copy(os.environ["TESTED_PROGRAM"], ROOT)
INTERPOSER = shutil.copy(os.environ["INTERPOSER"], ROOT)
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that orphans can be waited for
STRUCK = collections.Counter()
atexit.register(lambda: print("Runs that a fault struck:", dict(STRUCK)))


def size(few, many):
    return many if FULL else few


def only_in_full(test):
    return test if FULL else None


class Fault(NamedTuple):
    """See interposer.h."""

    kind: str = ""
    first: int = 0
    last: int = ONWARDS

    def __str__(self):
        return f"{self.kind} {self.first} {self.last}"


NONE = Fault()


class Run(NamedTuple):
    status: int
    output: str
    log: str

    def said(self, word):
        """The pairs of numbers on the host's lines of this kind."""
        return [
            (int(a), int(b)) for a, b in re.findall(rf"^{word} (\d+) (\d+)$", self.output, re.M)
        ]

    @property
    def answered(self):
        return self.said("answered")[-1][0]


def finish(process):
    """Waits for the process, then ends whatever it has left running."""
    output, log = process.communicate()
    kill_all(process)
    return Run(process.returncode, output, log)


def kill_all(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-process.pid, 0)


class FaultTest(unittest.TestCase):
    def _formatMessage(self, message, standard):
        return f"{super()._formatMessage(message, standard)}\nafter {self.latest_fault}"

    def setUp(self):
        signal.signal(signal.SIGALRM, lambda *_: self.fail("it hangs"))
        signal.alarm(size(120, 1200))
        self.addCleanup(signal.alarm, 0)
        self.latest_fault = None
        self.random = random.Random(self.id())
        self.home = ROOT / f"à la {self.id()}"
        self.data = self.home / "données d'été"
        self.folder = self.data / "plane"
        (self.home / "tmp é").mkdir(parents=True)
        self.addCleanup(shutil.rmtree, self.home)
        self.fault_log = self.home / "fault-log"
        self.fault_log.touch()
        self.afflict_command(NONE)
        self.running = []
        self.addCleanup(self.end_processes)
        self.environment = {
            "PATH": os.environ["PATH"],
            "LD_LIBRARY_PATH": str(LIBRARY.parent),
            "TMPDIR": str(self.home / "tmp é"),
            "GCOV_ERROR_FILE": os.devnull,
            "MALLOC_PERTURB_": "90",
            "INTERPOSER": INTERPOSER,
            "FAULT_FOLDER": str(self.data),
            "FAULT_LOG": str(self.fault_log),
            "COMMAND_FAULT": str(self.home / "command-fault"),
            "PHASM_DIR": str(self.data),
            "PHASM_LOG": "error",
            "PHASM_TRAIN_STEPS": "150",
            "PHASM_PROMISE": "90%",
            "PHASM_ADAPT_NICE": "0",
            "PHASM_SAMPLES": "200",
            "PHASM_ROUNDS": "0",
            "PHASM_WORKERS": "1",
        }

    # ---- Running ----

    def end_processes(self):
        for process in self.running:
            if process.returncode is None:
                kill_all(process)
                finish(process)

    def afflict_command(self, fault):
        """Also when the library starts it."""
        (self.home / "command-fault").write_text(f"{fault}\n")

    def start(self, words, settings, **options):
        self.fault_log.write_text("")
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen(
            [str(word) for word in words],
            cwd=self.home,
            env=self.environment | settings,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **streams | options,
        )
        self.running.append(process)
        return process

    def start_host(self, mode, fault=NONE, settings=None, process=None, launcher=(), **options):
        own = {"PHASM_CALL_MODE": mode, "LD_PRELOAD": INTERPOSER, "FAULT": str(fault)}
        words = [*launcher, HOST, *(f"{key}={int(value)}" for key, value in options.items())]
        return self.start(words, own | (settings or {}), **process or {})

    def host(self, *arguments, status=0, **options):
        """A status of 0 also says that every result was right."""
        run = finish(self.start_host(*arguments, **options))
        if status is not None:
            self.assertEqual(run.status, status, (arguments, options, run))
        return run

    def phasm(self, *words, fault=NONE, status=0, launcher=(), **options):
        self.afflict_command(fault)
        run = finish(self.start([*launcher, COMMAND, *words], {}, **options))
        self.afflict_command(NONE)
        if status is not None:
            self.assertEqual(run.status, status, (words, fault, run))
        return run

    def await_line(self, stream, phrase):
        """Returns all that came until then."""
        text = ""
        while phrase not in text:
            line = stream.readline()
            self.assertTrue(line, f'"{phrase}" never came after: {text}')
            text += line
        return text

    def store_model(self, what=0):
        """`what` is "cell", or the error of a model of the plane."""
        self.assertEqual(finish(self.start([os.environ["MODEL_MAKER"], what], {})).status, 0)

    def prepare_for(self, mode):
        shutil.rmtree(self.data, ignore_errors=True)
        if mode in ("validate", "infer"):
            self.store_model()
        self.save_folder()

    def save_folder(self):
        self.saved = self.home / "saved"
        shutil.rmtree(self.saved, ignore_errors=True)
        if self.data.exists():
            shutil.copytree(self.data, self.saved)

    def restore_folder(self):
        shutil.rmtree(self.data, ignore_errors=True)
        if self.saved.exists():
            shutil.copytree(self.saved, self.data)

    def afflicted(self, action, kind, few, many=ONWARDS):
        """Counts the calls that `action` makes in a rehearsal. Then yields its runs with one of
        them struck, or all from one on, each from the folder as it was saved."""
        self.restore_folder()
        action(fault=Fault(kind, 0))
        moments = range(1, len(self.fault_log.read_text()) + 1)
        faults = [Fault(kind, moment) for moment in moments]
        faults += [Fault(kind, moment, moment) for moment in moments if kind != "kill"]
        before = STRUCK[kind]
        for fault in self.random.sample(faults, min(len(faults), size(few, many))):
            self.restore_folder()
            self.latest_fault = fault, action
            run = action(fault=fault, status=None)
            STRUCK[kind] += self.was_struck()
            yield run
        self.assertGreater(STRUCK[kind], before)

    def was_struck(self):
        return "!" in self.fault_log.read_text()

    # ---- Checking ----

    def shards(self):
        return [*self.folder.glob("captures/*.npy"), *self.folder.glob("validations/*/*.npy")]

    def rows(self):
        """The inputs of all rows, of which none may be torn or doubled."""
        tables = [np.load(path) for path in self.shards()]
        x, y, z = (np.concatenate([[], *(table[name] for table in tables)]) for name in "xyz")
        np.testing.assert_allclose(z, 3 * x - 2 * y + 1, rtol=0, atol=1e-14)
        self.assertEqual(len(np.unique(x + 1j * y)), len(x), "rows are doubled")
        return x, y

    def kept(self):
        """For each writer, the number of its first calls that are on disk, without a gap."""
        x, y = (np.uint64(values * 2**40) for values in self.rows())
        serials = np.sort(x * np.uint64(pow(X_FACTOR, -1, 2**40)) % np.uint64(2**40))
        np.testing.assert_array_equal(np.sort(serials * np.uint64(Y_FACTOR) % 2**40), np.sort(y))
        kept = {}
        for writer in np.unique(serials >> SERIAL_BITS):
            own = serials[serials >> SERIAL_BITS == writer] % 2**SERIAL_BITS
            np.testing.assert_array_equal(own, np.arange(len(own)), "rows are missing")
            kept[int(writer)] = len(own)
        return kept

    def assert_flushed_rows_kept(self, run):
        kept = self.kept()
        for writer, count in run.said("flushed"):
            self.assertGreaterEqual(kept.get(writer, 0), count, run)

    def assert_all_opens(self):
        """With NumPy, safetensors and phasm. Returns what `phasm info` says, if it can run."""
        readers = {".npy": np.load, ".safetensors": load_file}
        readers[".json"] = lambda path: json.loads(path.read_bytes())
        for path in self.folder.rglob("[!.]*"):
            if path.suffix in readers:
                readers[path.suffix](path)
        self.rows()
        if not (self.folder / "binding.json").exists():
            return None
        run = self.phasm("info", "plane", "--json")
        self.assertEqual(run.log, "")
        info = json.loads(run.output)
        rows = sum(len(np.load(path)) for path in self.folder.glob("captures/*.npy"))
        self.assertEqual(info["captures"]["rows"], rows)
        self.assertNotIn("unreadable", [entry["state"] for entry in info["history"]])
        return info

    def leftovers(self):
        return [path for path in self.home.rglob(".*") if path.name != ".split"]

    def assert_one_line(self, run, *phrases):
        self.assertRegex(run.log, r"\Aphasm: [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, run.log)

    def contents(self):
        files = (path for path in self.data.rglob("*") if path.is_file())
        return {path.relative_to(self.data): path.read_bytes() for path in files}

    # ---- Commands that change the folder ----

    def prepare_commands(self):
        """A folder with captures and two models, a table and a PyTorch file to import, and the
        words of a command for each."""
        self.host("capture", calls=1500, writer=1)
        self.phasm("export", "plane", "--output", "table é.csv")
        shutil.rmtree(self.data)
        self.host("capture", calls=1500)
        self.store_model()
        self.store_model()
        self.save_folder()
        return {
            "use": ["use", "plane", 1],
            "import": ["import", "plane", "table é.csv"],
            "export": ["export", "plane", "--output", self.data / "rows.csv"],
            "train": ["train", "plane"],
        }
