"""Starts ranks in a temporary folder, by the real launcher or one at a time."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy

PHASM = Path(os.environ["TESTED_PROGRAM"])
PROGRAM = PHASM.with_name("test_cluster_program")
LAUNCHER = os.environ["TESTED_LAUNCHER"]
ENVIRONMENT = {
    **{key: value for key, value in os.environ.items() if not key.startswith(("PHASM_", "SLURM_"))},
    "ASAN_OPTIONS": "detect_leaks=0",  # MPI does not free what it allocates
    # As any user, on any number of cores, by shared memory and loopback alone.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def mpirun(ranks):
    return [LAUNCHER, "-n", ranks]


class JobTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.data = self.home / "phasm-data"
        self.folder = self.data / "wave"

    def start(self, *words, **settings):
        """A setting is named without its PHASM_, unless it is in capitals."""
        named = {
            key if key.isupper() else f"PHASM_{key.upper()}": str(value)
            for key, value in settings.items()
        }
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=self.home,
            env={**ENVIRONMENT, "TMPDIR": str(self.home), **named},
            encoding="utf-8",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, succeeds=True):
        """Returns stdout and stderr."""
        output, errors = process.communicate()
        self.assertEqual(process.returncode == 0, succeeds, errors)
        return output, errors

    def run_to_end(self, *words, succeeds=True, **settings):
        return self.finish(self.start(*words, **settings), succeeds)

    def captured(self):
        return numpy.concatenate([numpy.load(path) for path in self.folder.glob("captures/*.npy")])

    def models(self):
        return sorted(path.stem for path in self.folder.glob("models/*.safetensors"))
