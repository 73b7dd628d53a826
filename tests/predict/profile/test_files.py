"""The readers, and the ranking against a count that goes stack by stack."""

import collections
import gzip
import json
import random
import unittest

from profiling import PHASM, ProfileTest, names

FOLDED = """\
solver;_start;main;set_up 200
solver;_start;main;loop 40
solver;_start;main;loop;adapter 10
solver;_start;main;loop;adapter;flux 190
solver;_start;main;loop;adapter;flux;pow 300
solver;_start;main;loop;adapter;flux;limit 110
solver;_start;main;loop;write_out;fwrite;sys_write_[k];vfs_write_[k] 150
"""
# With the forms that perf 6.1 prints.
PERF = """\
# captured on    : a day
my solver  4711 [001]  93.512345:       3000 cpu-clock:u:
\t           74a1 __ieee754_pow_fma+0x20 (/usr/lib/x86_64-linux-gnu/libm.so.6)
\t           1189 kernel+0x20 (inlined)
\t           1189 grid::flux(double (*)(int)) [clone .cold]+0x20 (/my (old) files/solver)
\t           10a4 main+0x44 (/my (old) files/solver)

my solver  4711/4712  93.513345:       1000 cpu-clock:u:
\tffffffff8109a2b1 clear_page+0x7 ([kernel.kallsyms])
\tffffffff8109a000 asm_exc_page_fault+0x7 ([kernel.kallsyms])
\t           2000 fill.part.0+0x1 (/tmp/libfill.so (deleted))
  fill.c:12
\t           1050 fill@plt+0x1 (/my (old) files/solver)
\t           10a4 main+0x44 (/my (old) files/solver)

my solver  4711  93.514345:          7 page-faults:u:
\t           10a4 main+0x44 (/my (old) files/solver)
"""


def expected_ranking(stacks):
    """The rule of docs/profiling.md, for stacks of the user's functions."""
    total, own = collections.Counter(), collections.Counter()
    calls = collections.defaultdict(collections.Counter)
    for stack, count in stacks:
        own[stack[-1]] += count
        for name, callee in dict(zip(stack, [*stack[1:], None], strict=True)).items():
            total[name] += count
            calls[name][callee] += count

    def unwrapped(name):
        callee, count = calls[name].most_common(1)[0]
        return unwrapped(callee) if callee and count / total[name] >= 0.9 else name

    order = sorted(total, key=lambda name: (-total[name], name))
    return [
        (name, total[name], own[name], [n for n in order if n != name and unwrapped(n) == name])
        for name in order
        if unwrapped(name) == name
    ]


class Ranking(ProfileTest):
    def test_shares_limits_and_wrappers(self):
        result = self.rank(FOLDED)
        self.assertEqual((result["source"], result["samples"]), ("folded", 1000))
        self.assertEqual(result["warnings"], [])
        found = result["candidates"]
        self.assertEqual(names(found), ["loop", "flux", "set_up", "write_out", "limit"])
        self.assertEqual([found[1][key] for key in ("share", "own_share")], [0.6, 0.49])
        self.assertAlmostEqual(found[1]["max_speedup"], 2.5)
        self.assertEqual(names(found[1]["wrappers"]), ["adapter"])
        self.assertEqual(names(self.rank(FOLDED, "--top", "2")["candidates"]), ["loop", "flux"])

    def test_a_loop_leaves_out_what_is_outside_it(self):
        result = self.rank(FOLDED + "main;set_up;flux 1000\n", "--loop", "loop")
        self.assertEqual(result["loop"], {"function": "loop", "share": 0.4})
        self.assertEqual(names(result["candidates"]), ["flux", "write_out", "limit"])
        expected = {"share": 0.3, "loop_share": 0.75, "max_loop_speedup": 4, "max_speedup": 1 / 0.7}
        for key, value in expected.items():
            self.assertAlmostEqual(result["candidates"][0][key], value)
        table = self.profile("input", "--loop=loop").stdout
        self.assertRegex(table, r"\nflux +75.0% +61.[23]% +4.00× +1.43× +adapter\n")

    def test_a_loop_is_named_as_in_its_language(self):
        for name in ("run::step(a::b)", "step_", "__run_MOD_step", "step.isra.0", "step<int>(int)"):
            result = self.rank(f"main;{name};f 1\nmain;steps;g 1\nf(a::step) 2\n", "--loop", "step")
            self.assertEqual(result["loop"]["share"], 0.25, name)
        self.assertEqual(self.rank("step_;f 1\n", "--loop", "STEP")["loop"]["share"], 1)

    def test_a_wrong_loop_loses_nothing(self):
        result = self.profile(self.file(FOLDED), "--loop=lopo", "--folded=stacks", status=1)
        self.assertIn('no sample is in a function "lopo"', result.stderr)
        self.assertEqual(sum(self.saved_stacks().values()), 1000)
        self.assertIn("flux", (self.home / "phasm-data/profile.html").read_text())

    def test_recursion_agrees_with_a_plain_count(self):
        wrappers_seen = 0
        for seed in range(25):
            chance = random.Random(seed)
            habits = {name: chance.choice("abcdefg") for name in "abcdefg"}
            stacks = []
            for _ in range(40):
                stack = [chance.choice("abc")]
                while stack[-1] in "abc" and len(stack) < 30 or chance.random() < 0.4:
                    stack.append(habits[stack[-1]] if chance.random() < 0.9 else "g")
                stacks.append((stack, chance.randrange(1, 50)))
            result = self.rank("".join(f"main;{';'.join(s)} {n}\n" for s, n in stacks))
            found = [
                (
                    item["function"],
                    round(item["share"] * result["samples"]),
                    round(item["own_share"] * result["samples"]),
                    names(item["wrappers"]),
                )
                for item in result["candidates"]
            ]
            self.assertEqual(found, expected_ranking(stacks), seed)
            wrappers_seen += sum(len(item[3]) for item in found)
        self.assertGreater(wrappers_seen, 10)

    def test_a_very_deep_stack_and_a_ring_of_wrappers(self):
        deep = self.rank(";".join(["f", "g"] * 50000) + " 1\n")
        self.assertEqual(names(deep["candidates"]), ["g"])
        self.assertEqual(deep["candidates"][0]["max_speedup"], "inf")
        ring = [f"f{i}" for i in range(12)]
        turns = "".join(";".join(ring[i:] + ring[:i] + ring[i : i + 1]) + " 1\n" for i in range(12))
        self.assertEqual(sorted(names(self.rank(turns)["candidates"])), sorted(ring))

    def test_doubts_are_told(self):
        result = self.profile(self.file("main;a`0x1f0 5\n[callers unknown];libm.so.6`pow 5\n"))
        for words in ("under 100 samples", "50.0% of the stacks lack", "50.0% of the time is in"):
            self.assertIn(words, result.stderr)
        self.assertIn("No candidates", result.stdout)


class Reading(ProfileTest):
    def test_saved_stacks_are_read_whatever_their_names(self):
        first = self.rank("at 1.5: go; 1\nmain;worker 2_[j] 3\n7; 4\n", "--folded", "stacks")
        again = json.loads(self.profile("stacks", "--json").stdout)
        self.assertEqual(names(again["candidates"]), ["7", "worker 2", "at 1.5: go"])
        self.assertEqual(again, first)

    def test_perf_script(self):
        result = self.profile(self.file(PERF), "--json", "--folded", "stacks")
        self.assertIn("only the event cpu-clock:u is counted, and not 1 ", result.stderr)
        self.assertEqual(
            self.saved_stacks(),
            {
                "main;grid::flux(double (*)(int));kernel;__ieee754_pow_fma": 1.5,
                "main;fill@plt;fill;[kernel]": 0.5,
            },
        )
        found = json.loads(result.stdout)["candidates"]
        self.assertEqual(
            [(item["function"], item["file"], item["share"]) for item in found],
            [("kernel", "solver", 0.75), ("fill", "libfill.so (deleted)", 0.25)],
        )
        self.assertEqual(self.rank((self.home / "stacks").read_text())["candidates"], found)

    def test_perf_script_with_few_fields(self):
        for heading in ("solver 12 cycles:", "  1.5:"):
            text = f"{heading}\n\t  11a0 f\n\t  10a4 main\n\n" * 3
            result = self.rank(text)
            self.assertEqual((result["samples"], names(result["candidates"])), (3, ["f"]), heading)

    def test_files_as_people_save_them(self):
        for clean in (FOLDED, PERF):
            expected = self.rank(clean)
            for saved in (
                "\ufeff" + clean.replace("\n", " \r\n"),
                "\n\n" + clean.replace("\n", "\n\n").rstrip(),
                clean.replace("\t", "    "),
            ):
                self.assertEqual(self.rank(saved), expected)
            self.assertEqual(json.loads(self.profile("-", "--json", input=clean).stdout), expected)

    def test_lines_that_cross_a_buffer(self):
        result = self.rank("".join(f"main;f{i % 7};g{i} 2\n" for i in range(70000)))
        self.assertEqual(result["samples"], 140000)
        self.assertEqual([item["share"] for item in result["candidates"][:7]], [1 / 7] * 7)

    def test_malformed_files(self):
        for contents, words in [
            ("", "has no samples"),
            ("main;f 0\n", "has no samples"),
            ("main;f 1\nmain;g\n", 'line 2: "main;g" is no count'),
            ("main;f 1,5\n", '"1,5" is no count'),
            ("main;f nan\n", '"nan" is no count'),
            ("main;f -3\n", "must lie from 0"),
            ("main;f 1e999\n", "must lie from 0"),
            ("main;f 10 12\n", "two counts"),
            ("12\n", "no stack"),
            ("main;f 1\rmain;g 2\r", "carriage return"),
            (FOLDED.encode("utf-16"), "UTF-16"),
            (gzip.compress(FOLDED.encode()), "compressed"),
            (b"PERFILE2h\0\0", "perf script -i"),
            (PHASM.read_bytes()[:100], "put -- before"),
            (b"main;\0f 1\n", "not text"),
            ("x" * (17 << 20), "longer than 16 MiB"),
            ("   solver 12  9.5:  250 cpu-clock:  11a0 f+0x1 (/solver)\n", "--call-graph dwarf"),
            ("solver 12\n\t  11a0 f\n", "without -F"),
            (PERF + "Warning: lost 3 chunks\n", "line 18: "),
        ]:
            with self.subTest(words):
                result = self.profile(self.file(contents).name, status=1)
                self.assertRegex(result.stderr, r"\Aphasm: input: .*\n\Z")
                self.assertIn(words, result.stderr)
        self.assertFalse((self.home / "phasm-data").exists())
        self.assertIn("cannot read absent", self.profile("absent", status=1).stderr)
        self.assertIn("directory", self.profile(".", status=1).stderr)

    def test_wrong_usage(self):
        self.file(FOLDED)
        for words in ("", "input input", "input -- true", "input --sampler own", "input --top 0"):
            self.profile(*words.split(), status=2)
        self.profile("input", "--folded", "./input", status=2)
        self.assertEqual((self.home / "input").read_text(), FOLDED)
        self.profile("--output", "absent/page.html", "--", "touch", "ran", status=1)
        self.assertFalse((self.home / "ran").exists())


if __name__ == "__main__":
    unittest.main()
