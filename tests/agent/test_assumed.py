"""Bindings that `phasm run` assumes or is given, judged by the values that they capture."""

import json
import shutil
import subprocess
import unittest

import numpy as np
from inspecting import SOURCES, InspectionTest, binding, build
from running import PHASM

DECLARED = "gcc -g declared.c caller.c"
HEADER = ("--header", SOURCES / "declared.h")
FORTRAN = "gfortran -g -fno-inline -fno-ipa-cp -fno-ipa-sra routines.f90"
SCALE = ({"factor": 3, "x": 5}, {"twice": 10, "return": 15})
ROTATE = ({"angles": [3, 4, 5]}, {"matrix": [[3, 4, 5], [13, 14, 15]]})


class CaptureTest(InspectionTest):
    def captured(self, program, function, *options):
        """The inputs and the outputs of its one call."""
        for captures in self.home.glob("phasm-data/*/captures*"):
            shutil.rmtree(captures)
        self.said = self.accepted(program, function, *options).stderr
        (shard,) = self.home.glob("phasm-data/*/captures/*.npy")
        (row,) = np.load(shard)
        variables = json.loads((shard.parent.parent / "binding.json").read_text())["variables"]
        sides = ({}, {})
        for variable in variables:
            name = variable["name"]
            sides[variable["direction"] == "out"][name] = row[name].tolist()
            if variable["direction"] == "inout":
                sides[1][name] = row[name + ".out"].tolist()
        return sides

    def saved(self, function):
        return self.home / "phasm-data" / function / "assumed.json"


class Assumptions(CaptureTest):
    def test_from_debug_information(self):
        cell = {"cell.position": [1, 2, 3], "cell.density": 0.5, "cell.phase": 1}
        expected = {
            "scale": SCALE,
            "weigh": (cell, {"return.mean": 1.5, "return.spread": 1}),
            "twist": ({"x": 1}, {"y": -1}),
            "decay": (
                {"state.rate": 0.25, "state.amount": 8},
                {"state.amount": 6, "state.lost": 2},
            ),
            "choose": ({"way": 1, "x": 4}, {"x": 6, "return": 6}),
            "cross": ({"pair": [3, 4]}, {"return": 12}),
            "spill": ({"a": 3, "f": 4, "g": 5}, {"h": 23}),
        }
        for compiler in ("gcc -O0", "gcc -O2", "clang -O0 -fno-pie -no-pie", "clang -O2"):
            program = build(f"{compiler} -g declared.c caller.c")
            for function, values in expected.items():
                with self.subTest(compiler=compiler, function=function):
                    self.assertEqual(self.captured(program, function), values)

    def test_from_a_separate_debug_file(self):
        program = shutil.copy(build(DECLARED), self.home)
        for words in (
            ["--only-keep-debug", program, "program.debug"],
            ["--strip-all", "--add-gnu-debuglink=program.debug", program],
        ):
            subprocess.run(["objcopy", *words], cwd=self.home, check=True)
        self.assertEqual(self.captured(program, "scale"), SCALE)
        shutil.copy(build("clang -O0 -g declared.c caller.c"), self.home / "program.debug")
        self.assertIn("stripped", self.replace(program, "scale").stderr)

    def test_from_a_header(self):
        program = build("gcc -O2 declared.c caller.c")
        self.assertEqual(self.captured(program, "scale", *HEADER), SCALE)
        self.assertEqual(self.captured(program, "rotate", *HEADER), ROTATE)

    def test_a_pointer_that_is_passed_on_goes_by_its_const(self):
        self.assertEqual(self.captured(build(DECLARED), "forward"), ({"in": 3}, {"out": 6}))
        self.assertIn("taken for one number, not an array: in, out\n", self.said)

    def test_of_fortran(self):
        strain = {"strain": [1, 2, 3], "steps": 10, "modulus": 2}
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                program = build(f"{FORTRAN} {level}")
                self.assertEqual(
                    self.captured(program, "physics::stress"),
                    (strain, {"tensor": [[2, 4, 6], [10, 20, 30]]}),
                )
                self.assertEqual(self.captured(program, "RELAX"), ({"x": 1}, {"y": 3}))

    def test_of_cpp(self):
        program = build("g++ -g methods.cpp")
        self.assertEqual(
            self.captured(program, "Gas::pressure"),
            ({"this.constant": 8, "temperature": 300}, {"work": 2400, "return": 1200}),
        )
        self.assertEqual(self.captured(program, "square(float)"), ({"x": 3}, {"return": 9}))

    def test_they_are_printed(self):
        self.captured(build(DECLARED), "weigh")
        self.assertRegex(self.said, r"in +cell->position\[\]: float\[3\]\n")
        self.assertRegex(self.said, r"out +return.mean: double\n")
        self.assertIn("taken not to matter: label, context, global variables\n", self.said)
        self.assertIn("weigh/assumed.json\n", self.said)
        self.captured(build(DECLARED), "biased")
        self.assertIn("global variables, though it uses gain, bias\n", self.said)

    def test_a_likely_wrong_one_is_only_a_draft(self):
        for command, function, doubt in [
            (DECLARED, "norm", r"the length of \*values"),
            (DECLARED, "total", "what lies behind series->values"),
            (f"{FORTRAN} -O0", "last", r"the length of \*values"),
            (f"{FORTRAN} -O0", "relay", r"whether it reads or writes \*x"),
        ]:
            with self.subTest(function):
                cure = f"correct the draft .*{function}/assumed.json"
                self.assert_refused(build(command), function, doubt, cure)
                self.assert_refused(build(command), function, doubt, cure)
        self.assert_refused(build(f"{FORTRAN} -O0"), "mean", "layout of", "--binding")


class Effects(CaptureTest):
    BUILDS = ("gcc -O0", "gcc -O2 -fPIC -Wl,--no-relax", "clang -O2 -fno-pie -no-pie")

    def test_an_output_that_would_be_missed_makes_a_draft(self):
        for compiler in self.BUILDS:
            for function, doubt in [
                ("to_global", "that it writes energy"),
                ("to_element", "that it writes levels"),
                ("to_heap", "that it writes heap"),
                ("to_thread", "that it writes a thread-local"),
                ("through_callee", "that it writes energy"),
                ("to_context", "that it writes energy, nor what it writes behind context"),
                ("one_or_two", r"the length of \*out"),
            ]:
                with self.subTest(compiler=compiler, function=function):
                    program = build(f"{compiler} -g effects.c")
                    self.assert_refused(program, function, doubt, "correct the draft")

    def test_likewise_in_a_library_and_in_fortran(self):
        library = build("gcc -g -O2 -shared -fPIC effects.c")
        program = build(f"gcc {library}")  # even main is the library's
        self.assert_refused(program, "through_callee", "writes energy", "draft")
        self.assert_refused(program, "to_thread", "writes a thread-local", "draft")
        self.assert_refused(build(f"{FORTRAN} -O0"), "warm", "writes air_", "draft")
        self.assert_refused(build(f"{FORTRAN} -O0"), "guest", "of its host routine", "draft")

    def test_lesser_doubts_are_told(self):
        for compiler in self.BUILDS:
            for function, told, untold in [
                ("always_two", r"out\[\]: double\[2\]", "not always"),
                ("sometimes", r"not always written.*: \*y\n", "leaves out"),
                ("only_reads", r"context \(which it reads\)", "leaves out"),
                ("checked", r"its writes to: stride\n.*its calls of: puts\n", "always"),
                ("noisy", r"its writes to: \S*last.*\n.*its calls of: rand, fflush\n", "always"),
            ]:
                with self.subTest(compiler=compiler, function=function):
                    self.captured(build(f"{compiler} -g effects.c"), function)
                    self.assertRegex(self.said, told)
                    self.assertNotIn(untold, self.said)
        self.captured(build(f"{FORTRAN} -O0"), "relayed")
        self.assertIn("passed on, and taken to be only read: x, y\n", self.said)

    def test_a_header_may_leave_out_the_lengths_of_fortran_strings(self):
        pointers = ", ".join(f"const float *{name}" for name in "abcd")
        header = self.write("spelt.h", f"void spelt_(const char *word, {pointers}, float *y);")
        inputs = dict.fromkeys("abcd", 1)
        found = self.captured(build(f"{FORTRAN} -O0"), "spelt_", "--header", header)
        self.assertEqual(found, (inputs, {"y": 4 + len("phasm")}))


class Editing(CaptureTest):
    def test_a_corrected_draft_is_used_and_kept(self):
        self.replace(build(DECLARED), "norm")
        draft = json.loads(self.saved("norm").read_text())
        draft["callsite"][0]["children"][0]["count"] = 4
        text = b"\xef\xbb\xbf" + json.dumps(draft, indent=1).replace("\n", "\r\n").encode()
        self.saved("norm").write_bytes(text)
        expected = ({"values": [3, 4, 5, 0], "count": 3}, {"return": 8})
        self.assertEqual(self.captured(build(DECLARED), "norm"), expected)
        self.assertIn("using the edited", self.said)
        self.assertEqual(self.captured(build("gcc -O2 declared.c caller.c"), "norm"), expected)
        self.assertEqual(self.saved("norm").read_bytes(), text)

    def test_a_broken_edit_is_refused_and_kept(self):
        self.captured(build(DECLARED), "scale")
        self.saved("scale").write_text("{")
        result = self.replace(build(DECLARED), "scale")
        self.assertEqual(result.returncode, 1)
        self.assertIn("assumed.json: line 1", result.stderr)
        self.assertEqual(self.saved("scale").read_text(), "{")

    def test_when_the_types_change_only_an_unedited_one_is_renewed(self):
        changed = build(DECLARED + " -DPADDING=16")
        before = self.captured(build(DECLARED), "weigh")
        self.assertEqual(self.captured(changed, "weigh"), before)
        text = self.saved("weigh").read_text().replace("cell.density", "rho")
        self.saved("weigh").write_text(text)
        self.assert_refused(build(DECLARED), "weigh", "edited for another build", "--binding")
        self.assertEqual(self.saved("weigh").read_text(), text)


class Given(CaptureTest):
    BIASED = ({"x": 10, "bias": 200, "gain": 3, "turn": 7}, {"return": 237})

    def test_globals_statics_and_thread_locals(self):
        types = {"x": "double", "return": "double", "bias": "double", "gain": "double"}
        contents = binding(
            types | {"turn": "int32"}, bias="global", gain="global", turn="thread_local"
        )
        path = self.write("binding.json", contents)
        # The program then has its own copy of the library's `bias`.
        library = build("gcc -g -shared -fPIC declared.c")
        for command in (DECLARED, f"gcc caller.c {library}"):
            with self.subTest(command):
                self.assertEqual(
                    self.captured(build(command), "biased", "--binding", path), self.BIASED
                )

    def test_a_common_block(self):
        types = dict.fromkeys(["t", "p", "return", "/air/offset"], "float")
        path = self.write("binding.json", binding(types, **{"/air/offset": "global"}))
        self.assertEqual(
            self.captured(build(f"{FORTRAN} -O0"), "vapour", "--binding", path),
            ({"t": 3, "p": 4, "offset": 0.5}, {"return": 12.5}),
        )

    def traced(self, function):
        words = [PHASM, "trace", function, "--json", "--", build(DECLARED)]
        text = subprocess.run(words, capture_output=True, text=True, check=False).stdout
        return "--binding", self.write("description.json", text)

    def test_a_description_needs_no_debug_information(self):
        given = self.traced("biased")
        program = build("gcc -O2 declared.c caller.c")
        self.assertEqual(self.captured(program, "biased", *given), self.BIASED)
        self.assert_refused(
            program, "scale", "describes biased, not scale", "that function", *given
        )

    def test_the_description_of_an_impure_function_is_refused(self):
        given = self.traced("main")
        self.assert_refused(
            build(DECLARED), "main", "a model would leave out", "binding file", *given
        )


if __name__ == "__main__":
    unittest.main()
