"""phasm's own sampler, on programs whose stacks and shares are known."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from profiling import HERE, ProfileTest, names

FLAGS = ["-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-rdynamic", "-pthread"]


class Sampler(ProfileTest):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.built)
        cls.build("scenes", "scenes.c", "-lm")
        for name in ("first", "second"):
            cls.build(f"{name}.so", "library.c", "-shared", "-fPIC", f"-DNAME=in_{name}")

    @classmethod
    def build(cls, name, source, *flags):
        words = ["gcc", *FLAGS, HERE / "programs" / source, *flags, "-o", cls.built / name]
        subprocess.run(words, check=True, capture_output=True)

    def sample(self, *words, program="scenes", ends_well=True):
        """Through a script that changes the folder."""
        script = ["sh", "-c", 'cd "$0" && exec "$@"', self.built, self.built / program, *words]
        result = self.profile("--sampler=own", "--json", "--folded=stacks", "--", *script)
        self.errors = result.stderr
        self.assertEqual("warning: the program" not in self.errors, ends_well, self.errors)
        return json.loads(result.stdout)

    def share(self, calls):
        stacks = self.saved_stacks()
        within = sum(count for stack, count in stacks.items() if f";{calls};" in f";{stack};")
        return within / sum(stacks.values())

    def assert_shares(self, shares):
        """A busy machine deals out its ticks unevenly."""
        for calls, share in shares.items():
            self.assertAlmostEqual(self.share(calls), share, delta=0.2, msg=self.saved_stacks())
        self.assertGreater(sum(map(self.share, shares)), 0.85)

    def test_stacks_are_whole_without_frame_pointers(self):
        self.build("spread", "scenes.c", "-lm", "-no-pie", "-Wl,-z,max-page-size=0x200000")
        for program in ("scenes", "spread"):
            result = self.sample("frames", program=program)
            self.assert_shares(
                {"main;frames;large_frame;leaf": 0.75, "main;frames;realigned;leaf": 0.25}
            )
            self.assertGreater(self.share("_start;__libc_start_main"), 0.95)
            self.assertIn("leaf", names(result["candidates"])[:2])
            self.assertAlmostEqual(result["cpu_seconds"], 0.45, delta=0.06)
            self.assertIn("finished\n", self.errors)

    def test_a_signal_handler_has_its_callers(self):
        self.sample("handled")
        self.assert_shares({"handler;leaf": 1})
        self.assert_shares({"main;handled": 1})

    def test_threads_count_by_their_time_and_sleep_undisturbed(self):
        self.sample("threads")
        self.assert_shares({"posix_worker;leaf": 0.75, "standard_worker;leaf": 0.25})
        self.assertLess(self.share("[callers unknown]") + self.share("begin_posix_thread"), 0.1)

    def test_libraries_that_come_and_go(self):
        found = self.sample("libraries")["candidates"]
        self.assert_shares({"libraries;enter;in_first": 0.5, "libraries;enter;in_second": 0.5})
        self.assertIn(("in_second", "second.so"), [(c["function"], c["file"]) for c in found])

    def test_a_child_is_sampled_and_survives_an_exec_without_the_sampler(self):
        self.sample("forked")
        self.assert_shares({"main;forked;leaf": 1})
        self.assertIn("of the processor time has no samples", self.errors)

    def test_errno_and_the_floating_point_state_are_kept(self):
        self.sample("state")
        self.assertIn("finished\n", self.errors)

    def test_stacks_that_cannot_be_followed_are_marked(self):
        self.sample("opaque")
        cut = ["[callers unknown];wrong_table", "[callers unknown];leaf", "recurse;recurse;leaf"]
        self.assert_shares(dict.fromkeys(cut, 1 / 3))
        self.assertIn("of the stacks lack their outer calls", self.errors)

    def test_assembly_without_a_table_finds_its_callers(self):
        self.sample("handwritten")
        self.assert_shares({"main;handwritten": 1})
        self.assert_shares({"[unknown];no_table": 1})

    def test_exceptions_and_the_loader_meet_no_lock(self):
        self.build("throwing", "throwing.cpp", "-lstdc++")
        found = self.sample(program="throwing")["candidates"]
        self.assertEqual(found[0]["function"], "physics::fail(double)")
        self.assertGreater(self.share("main"), 0.85)

    def test_samples_outlive_a_signal(self):
        for scene, words in (("killed", "Killed"), ("interrupted", "Terminated")):
            self.sample(scene, ends_well=False)
            self.assertIn(f"ended by a signal: {words}", self.errors)
            self.assert_shares({f"main;{scene};leaf": 1})

    def test_time_that_cannot_be_sampled_is_told(self):
        self.sample("blocked")
        self.assertRegex(self.errors, r"[6-9]\d\.\d+% of the processor time has no samples")
        self.build("static", "library.c", "-static", "-DNAME=hidden", "-Denter=main")
        result = self.profile("--sampler=own", "--", self.built / "static", status=1)
        self.assertIn("a program that is static", result.stderr)

    def test_the_telescope_spends_its_time_in_palrefro(self):
        source = HERE.parents[2] / "examples/pointing/pointing.c"
        self.build("pointing", source, "-lstarlink_pal", "-lm")
        first = self.sample("12000", program="pointing")["candidates"][0]
        self.assertEqual(first["function"], "palRefro")
        self.assertIn("palAopqk", names(first["wrappers"]))
        alone = subprocess.check_output([self.built / "pointing", "12000"], text=True)
        self.assertIn(alone, self.errors)


if __name__ == "__main__":
    unittest.main()
