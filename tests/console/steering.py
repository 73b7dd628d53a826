"""Starts programs and their consoles, with sockets in a folder of the test's own."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PHASM = Path(os.environ["TESTED_PROGRAM"])
LINKED = PHASM.parent / "console_linked"
ENVIRONMENT = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}
PATIENCE = 60
MODEL_BIAS = 0.25  # of linked.c's model


def write(process, line):
    process.stdin.write(f"{line}\n")
    process.stdin.flush()


def read(program):
    return float(program.stdout.readline())


def tell(program, line):
    write(program, line)
    return read(program)


def reply_of(console):
    return json.loads(console.stdout.readline())


def values(reply):
    return {(row["variable"], row["side"]): row for row in reply["values"]}


class ConsoleTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp(dir="/tmp")).resolve()  # a socket's path is short
        self.addCleanup(shutil.rmtree, self.home)
        self.sockets = self.home / "sockets"

    def start(self, words, settings=None, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            list(map(str, words)),
            env={**ENVIRONMENT, "PHASM_CONSOLE_DIR": str(self.sockets), **(settings or {})},
            text=True,
            **{"cwd": self.home, **streams, **options},
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(self.end, process)
        return process

    def end(self, process):
        process.kill()
        if process.stderr and not process.stderr.closed:
            self.assertNotIn("Sanitizer", process.stderr.read())

    def finish(self, process, status=0, given=None):
        """Returns stdout and stderr."""
        output, errors = process.communicate(given, timeout=PATIENCE)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def linked(self, console="1", **settings):
        program = self.start([LINKED], {"PHASM_CONSOLE": console, "PHASM_AUDIT": "0", **settings})
        tell(program, "calls")
        return program

    def console(self, *words, status=0, given=None):
        return self.finish(self.start([PHASM, "console", *words]), status, given)

    def commands(self, *lines, status=0):
        """Of one console, from its start to its end. Returns stdout and stderr."""
        return self.console(*[word for line in lines for word in ("-c", line)], status=status)

    def attach(self, *words, **options):
        console = self.start([PHASM, "console", "--json", *words], **options)
        self.ask(console, "list")
        return console

    def ask(self, console, line):
        write(console, line)
        answer = console.stdout.readline()
        self.assertTrue(answer, answer or console.stderr.read())
        reply = json.loads(answer)
        self.assertTrue(reply["ok"], reply)
        return reply

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
