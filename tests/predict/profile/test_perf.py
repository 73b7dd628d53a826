"""The choice of perf, and its failures. A stand-in plays it, since many machines refuse it."""

import json
import shutil
import unittest

from profiling import ProfileTest, names

WORK = ["--", "/bin/sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo ran >>runs"]
STAND_IN = r"""#!/bin/bash
if [ "$1" = script ]; then
    read -r name <"${!#/--input=/}"
    printf ' 1.5: 60000000000 cpu-clock:\n\t11a0 %s (/a)\n' "$name"
    [ "$FAULT" = cut ] || printf '\t10a4 main (/a)\n'
    exit
fi
[ "$FAULT" = refused ] && printf 'Error:\nAccess is limited.\nMore.\n' >&2 && exit 255
[[ "$*" =~ fd:([0-9]+) ]] && control=${BASH_REMATCH[1]}
echo recorded >"${!#}"
trap 'exit 0' INT
read -r -u "$control" && echo ack >&"$control"
[ "$FAULT" = full ] && echo 'No space left' >&2 && exit 1
while true; do read -r -t 0.05 -u "$control"; done
"""


class Perf(ProfileTest):
    def setUp(self):
        super().setUp()
        self.environment["PATH"] = str(self.home)
        self.perf = self.file(STAND_IN.replace("/bin/bash", shutil.which("bash")), "perf")
        self.perf.chmod(0o755)

    def test_it_is_used_where_it_works(self):
        result = json.loads(self.profile("--json", *WORK).stdout)
        self.assertEqual((result["source"], names(result["candidates"])), ("perf", ["recorded"]))

    def test_the_own_sampler_steps_in_and_the_program_runs_once(self):
        self.environment["FAULT"] = "refused"
        for cause in ("(Access is limited.)", "is not on PATH"):
            self.assertIn(cause, self.profile("--sampler=perf", *WORK, status=1).stderr)
            result = self.profile("--json", *WORK)
            self.assertIn(cause, result.stderr)
            self.assertEqual(json.loads(result.stdout)["source"], "own")
            self.perf.unlink(missing_ok=True)
        self.assertEqual((self.home / "runs").read_text(), "ran\n" * 2)

    def test_the_program_outlives_a_perf_that_fails(self):
        self.environment["FAULT"] = "full"
        self.assertIn("(No space left)", self.profile("--sampler=perf", *WORK, status=1).stderr)
        self.assertEqual((self.home / "runs").read_text(), "ran\n")

    def test_the_own_samples_replace_poor_ones(self):
        for fault, cause in (("full", "(No space left)"), ("cut", "perf's have gaps")):
            self.environment["FAULT"] = fault
            result = self.profile("--json", *WORK)
            self.assertIn(cause, result.stderr)
            self.assertEqual(json.loads(result.stdout)["source"], "own")


if __name__ == "__main__":
    unittest.main()
