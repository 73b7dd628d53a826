"""How phasm discover finds and parses the user's files, and what it says when it cannot."""

import json
import tempfile
import unittest
from pathlib import Path

from building import PHASM, run


class Sources(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, **files):
        for name, text in files.items():
            path = self.folder / name.replace("__", "/").replace("_", ".")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)

    def build_folder(self, *files, flags="", start=""):
        commands = [
            {
                "directory": str(self.folder),
                "file": file,
                "command": f"gcc {flags} -c {file} -o x.o",
            }
            for file in files
        ]
        (self.folder / "compile_commands.json").write_text(start + json.dumps(commands))

    def discover(self, *words, **settings):
        self.done = run(self.folder, PHASM, "discover", "--json", *words, **settings)
        return json.loads(self.done.stdout)

    def refusal(self, *words):
        return run(self.folder, PHASM, "discover", *words, status=1).stderr

    def assert_lists(self, description, **expected):
        found = {key: [e.get("kind") or e["path"] for e in description[key]] for key in expected}
        self.assertEqual(found, expected)

    def test_the_flags_of_a_build_are_used_but_for_those_that_would_mislead(self):
        self.write(
            inc__size_h="#define SIZE (2 * HALF)\n",
            a_c='#include "size.h"\nvoid f(double *y) {\n#pragma omp parallel for\n'
            "for (int i = 0; i < SIZE; i++) { int unused; y[i] = 0; } }",
        )
        flags = "-Iinc -DHALF=20 -fopenmp -Wall -Werror -MD -MF a.d -fno-ipa-ra -mno-such -O2"
        self.build_folder("a.c", flags=flags, start="\ufeff")
        description = self.discover("f", "-p", ".")
        self.assert_lists(description, inputs=[], outputs=["y[]"], not_understood=[])
        self.assertEqual(description["outputs"][0]["shape"], [40])
        self.assertFalse((self.folder / "a.d").exists())

    def test_only_the_files_of_a_build_that_matter_are_parsed(self):
        self.write(
            a_c="double g(double); double f(double x) { return g(x); }",
            b_c="double k; double g(double x) { return k * x; }",
            c_c="this is no C",
        )
        self.build_folder("a.c", "b.c", "c.c")
        description = self.discover("f", "-p", "compile_commands.json")
        self.assert_lists(description, inputs=["x", "k"], not_understood=[])

    def test_a_name_that_a_macro_makes_is_found(self):
        self.write(
            a_c="double get_k(void); double f(double x) { return get_k() * x; }",
            b_c="#define GETTER(v) double v; double get_##v(void) { return v; }\nGETTER(k)",
        )
        self.build_folder("a.c", "b.c")
        self.assert_lists(self.discover("f", "-p", "."), inputs=["x", "k"], not_understood=[])

    def test_a_global_table_is_constant_only_if_no_file_of_the_program_writes_it(self):
        self.write(
            a_c="double t[2] = {1, 2}; double f(int i) { return t[i]; }",
            b_c="extern double t[]; void set(void) { t[1] = 3; }",
        )
        self.build_folder("a.c")
        self.assert_lists(self.discover("f", "-p", "."), inputs=["i"], constants=["t[]"])
        self.build_folder("a.c", "b.c")
        self.assert_lists(self.discover("f", "-p", "."), inputs=["i", "t[]"], constants=[])

    def test_files_with_main_are_the_whole_program_only_with_all_that_it_calls(self):
        self.write(
            a_c="double t[2]; double f(int i) { return t[i]; } void g(void); int main() { g(); }",
            b_c="void g(void) {}",
        )
        self.assert_lists(self.discover("f", "a.c"), inputs=["i", "t[]"])
        self.assert_lists(self.discover("f", "a.c", "b.c"), constants=["t[]"])

    def test_a_global_is_matched_by_offset_where_files_name_its_members_otherwise(self):
        self.write(
            a_c="struct { double a, b; } c; double g(void); double f(void) { return c.a + g(); }",
            b_c="extern struct { double b, a; } c; double g(void) { return c.a; }",
        )
        self.assert_lists(self.discover("f", "a.c", "b.c"), inputs=["c.a", "c.b"])

    def test_a_parse_error_is_reported_with_its_line(self):
        self.write(a_c="\ndouble f(double x) {\n  real y = x;\n  return y; }")
        description = self.discover("f", "a.c")
        first = next(r for r in description["not_understood"] if r["kind"] == "parse_error")
        self.assertEqual((first["file"], first["line"]), ("a.c", 3))
        self.assertEqual(description["verdict"], "incomplete")
        self.assertEqual(self.discover("f", "a.c", "--", "-Dreal=float")["verdict"], "candidate")

    def test_what_a_parse_error_leaves_of_a_statement_does_no_harm(self):
        self.write(
            a_c="double f(struct q *p, double x) { switch (p->k) { case Z: case 2 ... Y:; }\n"
            "do x++; while (u); for (T i = 0; i < n;) if (p[); goto no; return (T){1} ?:; }"
        )
        self.assertEqual(self.discover("f", "a.c")["verdict"], "incomplete")

    def test_old_c_is_no_parse_error(self):
        self.write(a_c="static n; f(x, y) float x; int *y; { *y = sqrt(x); return abs(*y); }")
        description = self.discover("f", "a.c")
        self.assert_lists(description, inputs=["x"], outputs=["*y", "return"], not_understood=[])
        self.assertTrue(description["function"]["parameters"][0]["promoted"])

    def test_statics_of_one_name_are_kept_apart(self):
        text = (
            "static double k(double x) {{ return x*{0}; }} double {1}(double x) {{ return k(x); }}"
        )
        self.write(
            one__u_c="double a;" + text.format("a", "f"),
            two__u_c="double b;" + text.format("b", "g"),
        )
        self.assert_lists(self.discover("g", "one/u.c", "two/u.c"), inputs=["x", "b"])
        self.assertIn("one/u.c:k(double) or two/u.c:k", self.refusal("k", "one/u.c", "two/u.c"))
        self.assert_lists(self.discover("one/u.c:k", "one/u.c", "two/u.c"), inputs=["x", "a"])

    def test_a_callee_that_two_files_define_is_reported(self):
        self.write(
            a_c="double g(double); double f(double x) { return g(x); }",
            b_c="double g(double x) { return x; }",
            c_c="double k; double g(double x) { return k; }",
        )
        self.build_folder("a.c", "b.c", "c.c")
        self.assert_lists(self.discover("f", "-p", "."), not_understood=["missing_body"])

    def test_the_programs_own_function_comes_before_the_librarys(self):
        self.write(
            a_c="double gamma(double); double f(double x) { return gamma(x); }",
            b_c="double k; double gamma(double x) { return k * x; }",
        )
        self.assert_lists(self.discover("f", "a.c", "b.c"), inputs=["x", "k"])

    def test_overloads_are_picked_by_their_parameters(self):
        self.write(a_cpp="double f(double x) { return x; } double f(int n, int m) { return m; }")
        self.assertIn("2 functions are called f", self.refusal("f", "a.cpp"))
        self.assert_lists(self.discover("f(int, int)", "a.cpp"), inputs=["m"])

    def test_what_cannot_be_read_is_refused_with_the_cause(self):
        self.write(a_c="double f(double);", b_f90="end", sub__x_c="")
        self.assertIn("no function f is defined", self.refusal("f", "a.c"))
        self.assertIn("No such file", self.refusal("f", "gone.c"))
        self.assertIn("use phasm trace", self.refusal("f", "b.f90"))
        self.assertIn("with -p", self.refusal("f", "sub"))
        self.assertIn("CMAKE_EXPORT_COMPILE_COMMANDS", self.refusal("f", "-p", "sub"))
        (self.folder / "compile_commands.json").write_text('[{"file": "a.c"}]')
        self.assertIn("compile_commands.json: [0].directory", self.refusal("f", "-p", "."))

    def test_a_program_too_large_to_follow_says_so(self):
        levels = [f"void f{i}(double *x) {{ f{i - 1}(x); f{i - 1}(x); }}" for i in range(1, 40)]
        self.write(a_c="void f0(double *x) { *x += 1; }" + "\n".join(levels))
        self.assert_lists(self.discover("f39", "a.c"), not_understood=["limit"])

    def test_deep_and_long_code_does_no_harm(self):
        terms = " + ".join(f"y[{i}]" for i in range(3000))
        chain = " else ".join(f"if (k == {i}) s = {i};" for i in range(300))
        self.write(
            a_c=f"double f(double *y, int k) {{ double s = 0; {chain} return s + {terms}; }}"
        )
        description = self.discover("f", "a.c")
        self.assert_lists(description, inputs=["y[]", "k"], not_understood=[])
        self.assertEqual(description["inputs"][0]["shape"], [3000])


if __name__ == "__main__":
    unittest.main()
