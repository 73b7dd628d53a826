"""Wrappers that a trace alone wrote link into Fortran, and replay what they capture."""

import re
import unittest

import numpy as np
from building import LINK, PHASM, REPLAY, STRICT, cc, run
from tracing import TRACED, TraceTest

SURROGATES = {"flux": "flux", "physics::mean": "physics.mean"}


class Fortran(TraceTest):
    def test_common_blocks_and_array_sections(self):
        folder = self.folder
        sources = [TRACED / "routines.f90", TRACED / "caller.f90"]
        run(folder, "gfortran", "-g", "-c", *sources)
        words = ["gfortran", "routines.o", "caller.o"]
        run(folder, *words, "-o", "plain")
        for function, name in SURROGATES.items():
            run(folder, PHASM, "trace", function, "--emit-c", f"{name}.c", "--", "./plain", 1, 1)
            cc(folder, *STRICT, "-c", f"{name}.c")
            words += [
                f"{name}.o",
                *re.findall(r"-Wl,--wrap=\w+", (folder / f"{name}.c").read_text()),
            ]
        run(folder, *words, *LINK, "-o", "wrapped")
        run(folder, *words, *REPLAY, "-lm", "-ldl", "-o", "replay")

        # Every second element, which no traced call took.
        printed = run(folder, "./plain", 1, 2).stdout
        captured = run(folder, "./wrapped", 1, 2, PHASM_CALL_MODE="capture", PHASM_STRICT="1")
        self.assertEqual(captured.stdout, printed)
        for name in SURROGATES.values():
            (shard,) = folder.glob(f"phasm-data/{name}/captures/*.npy")
            (folder / f"{name}.rows").write_bytes(np.load(shard).tobytes())
        self.assertNotEqual(run(folder, "./plain", 5, 2).stdout, printed)
        for mode, seed in [("answers", 1), ("inputs", 5)]:
            done = run(folder, "./replay", seed, 2, REPLAY=mode)
            self.assertEqual((done.stdout, done.stderr), (printed, ""), mode)


if __name__ == "__main__":
    unittest.main()
