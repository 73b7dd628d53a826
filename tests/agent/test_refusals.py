"""What cannot be replaced safely is refused before the program starts, with reason and cure."""

import shutil
import subprocess
import unittest

from inspecting import SOURCES, InspectionTest, binding, build

GCC = "gcc -O3 -g --param ipa-cp-eval-threshold=1 optimised.c"
CLANG = "clang -O3 -g optimised.c"
STARTS = "gcc starts.c starts.S"
DECLARED = "gcc -g declared.c caller.c"
KEEP_WHOLE = "noipa.*noinline, used"
MAKE_ROOM = "-fpatchable-function-entry=5"


class HazardTest(InspectionTest):
    def assert_refused(self, *words):
        super().assert_refused(*words)
        self.assertEqual(list(self.home.glob("phasm-data/**/*.*")), [])


class Optimisations(HazardTest):
    def test_a_function_of_which_only_a_clone_is_left(self):
        for function, kind in [("constant_argument", "constprop"), ("split_argument", "isra")]:
            with self.subTest(kind):
                self.assert_refused(build(GCC), function, f"only a clone.*{kind}", KEEP_WHOLE)

    def test_a_function_with_a_clone_beside_it(self):
        self.assert_refused(build(GCC), "also_cloned", "calls .* go to its clone", KEEP_WHOLE)

    def test_a_clone_by_its_own_name(self):
        self.assert_refused(build(GCC), "split_argument.isra.0", "is a clone", KEEP_WHOLE)

    def test_inlined_copies(self):
        for command in (GCC, CLANG):
            with self.subTest(command):
                reason = r"inlined also_inlined into main at .*optimised.c:\d+"
                self.assert_refused(build(command), "also_inlined", reason, KEEP_WHOLE)
                self.assert_refused(build(command), "only_inlined", "left no symbol", KEEP_WHOLE)

    def test_arguments_that_clang_dropped(self):
        for function in ("constant_argument", "unused_argument", "split_argument"):
            with self.subTest(function):
                self.assert_refused(build(CLANG), function, "compiler dropped", KEEP_WHOLE)

    def test_a_static_function_of_clang_without_debug_information(self):
        header = self.write("f.h", "double unused_argument(double unused, double x);")
        program = build("clang -O2 optimised.c")
        self.assert_refused(
            program, "unused_argument", "may have dropped", "-g", "--header", header
        )

    def test_folded_functions(self):
        by_linker = GCC + " -fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all"
        for command in (GCC, "gcc -O2 optimised.c", by_linker):
            with self.subTest(command):
                self.assert_refused(build(command), "twin", "other_twin are folded", "-fno-ipa-icf")

    def test_a_variadic_function(self):
        self.assert_refused(build(GCC), "variadic", "is variadic", "its caller")
        header = self.write("f.h", "double variadic(int count, double first);")
        self.assert_refused(build(GCC), "variadic", "is variadic", "its caller", "--header", header)

    def test_an_ifunc(self):
        self.assert_refused(build(GCC), "chosen", "IFUNC", "its caller")

    def test_another_calling_convention(self):
        for command in (GCC, CLANG):
            with self.subTest(command):
                self.assert_refused(build(command), "foreign", "System V", "attribute")

    def test_a_function_that_returns_a_pointer(self):
        self.assert_refused(build(GCC), "pointing", "returns a pointer", "its caller")


class Cures(InspectionTest):
    def test_an_alias_is_not_a_folded_function(self):
        self.accepted(build(GCC), "aliased")

    def test_the_flags_that_are_advised_work(self):
        program = build(
            GCC + " -fno-inline -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining -fno-ipa-icf"
        )
        for function in (
            "constant_argument",
            "split_argument",
            "also_cloned",
            "only_inlined",
            "twin",
        ):
            with self.subTest(function):
                self.accepted(program, function)

    def test_the_attributes_that_are_advised_work(self):
        for command in (GCC + " -DKEEP=noipa", CLANG + " -DKEEP=noinline,used"):
            for function in ("constant_argument", "unused_argument", "split_argument", "twin"):
                with self.subTest(command=command, function=function):
                    self.accepted(build(command), function)


class FirstBytes(HazardTest):
    def test_too_short_a_body(self):
        for function in ("tiny", "tiny_marked"):
            self.assert_refused(build(STARTS), function, "too short", MAKE_ROOM)

    def test_branches_into_them(self):
        for function, culprit in {
            "loops_into_start": "its own code",
            "loops_to_start": "its own code",
            "switches_into_start": "its own code",
            "entered_by_neighbour": "neighbour",
            "entered_from_afar": "stranger",
            "has_second_entry": "a call of second_entry",
        }.items():
            with self.subTest(function):
                self.assert_refused(build(STARTS), function, f"{culprit} branches into", MAKE_ROOM)

    def test_a_call_that_returns_into_them(self):
        self.assert_refused(build(STARTS), "returns_into_start", "returns into", MAKE_ROOM)

    def test_instructions_that_cannot_move(self):
        self.assert_refused(build(STARTS), "counts", "jrcxz", MAKE_ROOM)
        self.assert_refused(build(STARTS), "garbled", "instructions that phasm knows", MAKE_ROOM)

    def test_a_symbol_without_a_size(self):
        self.assert_refused(build(STARTS), "sizeless", "no size", r"\.size")


class MovedBytes(InspectionTest):
    def test_the_original_runs_whatever_it_starts_with(self):
        plain = subprocess.run(build(STARTS), capture_output=True, text=True, check=True).stdout
        answers = dict(line.split() for line in plain.splitlines())
        self.assertEqual(list(answers.values()), [str(3 * x + 1) for x in range(1, 11)])
        header = self.write("f.h", "".join(f"long {name}(long x);\n" for name in answers))
        for function in answers:
            with self.subTest(function):
                result = self.accepted(build(STARTS), function, "--header", header)
                self.assertEqual(result.stdout, plain)


class Programs(HazardTest):
    def altered(self, mode=0o755, machine=None):
        path = self.home / "altered"
        contents = bytearray(build(DECLARED).read_bytes())
        contents[18] = machine or contents[18]
        path.write_bytes(contents)
        path.chmod(mode)
        return path

    def test_a_static_program(self):
        for flag in ("-static", "-static-pie"):
            self.assert_refused(
                build(f"{DECLARED} {flag}"), "scale", "statically", "without -static"
            )

    def test_a_script_whose_interpreter_is_static(self):
        script = self.write("script", f"#! {build(DECLARED + ' -static')} word\n")
        script.chmod(0o755)
        self.assert_refused(script, "scale", "interpreter of .*statically", "without -static")

    def test_a_program_that_gains_privileges(self):
        self.assert_refused(self.altered(0o4755), "scale", "set-uid", "plain copy")
        self.assert_refused(self.altered(0o2755), "scale", "set-gid", "plain copy")

    def test_another_architecture(self):
        self.assert_refused(self.altered(machine=183), "scale", "built for AArch64", "PHASM_CALL")

    def test_a_program_that_is_cut_short(self):
        path = self.altered()
        path.write_bytes(path.read_bytes()[:5000])
        self.assert_refused(path, "scale", "cut short", "build it again")

    def test_no_symbol(self):
        """The runtimes of Fortran, OpenMP and C++ bring no code unasked."""
        for command, function, reason, cure in [
            (DECLARED, "scales", "no symbol scales", "check the spelling"),
            (DECLARED + " -s", "scale", "stripped", "link it without -s"),
            (DECLARED, "puts", "leaves the C library alone", "replace its caller"),
            ("gfortran -Wl,--no-as-needed -fopenmp routines.f90", "relac", "no symbol", "spelling"),
            ("g++ -Wl,--no-as-needed methods.cpp", "squared", "no symbol", "spelling"),
        ]:
            with self.subTest(command):
                self.assert_refused(build(command), function, reason, cure)

    def test_a_fortran_program_that_runs_commands_may_bring_the_function(self):
        source = self.write("runs.f90", f"call execute_command_line('{build(DECLARED)}')\nend\n")
        self.assertIn("is waiting", self.accepted(build(f"gfortran {source}"), "scale").stderr)

    def test_two_functions_of_one_name(self):
        text = "static double f(double x) { return x + 1; } double NAME(void) { return f(1); }"
        one = self.write("one.c", text.replace("NAME", "one"))
        two = self.write(
            "two.c", text.replace("NAME", "two") + " int main(void) { return !two(); }"
        )
        program = build(f"gcc -g {one} {two}")
        self.assert_refused(program, "f", "2 functions named f", "'one.c:f', 'two.c:f'")
        self.accepted(program, "two.c:f")
        shutil.rmtree(self.home / "phasm-data")


class Bindings(HazardTest):
    def refuse(self, function, contents, reason, cure):
        path = self.write("binding.json", contents)
        self.assert_refused(build(DECLARED), function, reason, cure, "--binding", path)

    def test_no_prototype(self):
        self.assert_refused(build(STARTS), "loads", "no debug information", "-g.*--header")

    def test_a_header_of_another_build(self):
        for declaration, reason in [
            ("double biased(float x);", "x of biased is declared with another type"),
            ("double biased(double x, double y);", "declared with 2 parameters"),
        ]:
            header = self.write("f.h", declaration)
            self.assert_refused(build(DECLARED), "biased", reason, "this build", "--header", header)

    def test_a_local_that_is_no_parameter(self):
        types = {"y": "double", "return": "double"}
        self.refuse("biased", binding(types), 'local "y"', "after the parameters")

    def test_a_local_that_is_too_large(self):
        types = {"x": "long_double", "return": "double"}
        self.refuse("biased", binding(types), '16 bytes of "x", which has 8', "its type")

    def test_a_result_that_is_left_out(self):
        contents = binding({"x": "double", "twice": "double"})
        contents["variables"][1]["direction"] = "out"
        self.refuse("scale", contents, "returns a value that the binding leaves out", '"return"')

    def test_globals_that_do_not_fit(self):
        for name, kind, reason, cure in [
            ("missing", "double", "no variable of that name", "spelling"),
            ("bias", "long_double", "16 bytes of bias, which has 8", "this build"),
            ("turn", "int32", "turn is thread-local", '"thread_local"'),
        ]:
            with self.subTest(name):
                contents = binding({name: kind, "return": "double"}, **{name: "global"})
                self.refuse("biased", contents, reason, cure)

    def test_a_file_that_is_not_json(self):
        result = self.replace(build(DECLARED), "scale", "--binding", SOURCES / "declared.h")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("declared.h: line 1, column 1: this is not valid JSON", result.stderr)


if __name__ == "__main__":
    unittest.main()
