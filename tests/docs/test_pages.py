"""The manual's code compiles and does what the manual says, and its links lead somewhere."""

import re
import tempfile
import unittest

from manual import PAGES, ROOT, blocks, build_and_run, help_of


def describing(expressions):
    calls = "".join(
        f'phasm_describe({e}, PHASM_FORMAT_TEXT, t, sizeof t); printf("%s\\f", t);'
        for e in expressions
    )
    return f"int main(void) {{ static char t[9999]; {calls} }}\n"


HEAD = "#include <phasm/phasm.h>\n#include <stdio.h>\n"
UNCALLED = """
double *ring_next(struct ring *r, double *p) { return r ? p : 0; }
double *solver_state(struct solver *s) { return (double *)s; }
int solver_size(const struct solver *s) { return !s; }
void to_polar(const struct cartesian *a, struct polar *b) { b->radius = a->x; }
void from_polar(const struct polar *a, struct cartesian *b) { b->x = a->radius; }
"""

# The pages whose code is run: here, in test_walkthrough.py, or in tests/languages or tests/predict.
TESTED = {
    "c": "README accuracy batches explore gpu optics pytorch tutorial",
    "cpp": "batches cpp",
    "fortran": "batches fortran",
    "python": "command formats",
    "json": "binding-json predict",
    "cmake": "install",
}


class Manual(unittest.TestCase):
    def test_each_optic_gives_the_tensors_shown(self):
        code = "".join(blocks("docs/optics.md", "c"))
        names = re.findall(r"PHASM_SURROGATE\((\w+)", code)
        run = build_and_run(HEAD + code + UNCALLED + describing(f"{name}()" for name in names))
        self.assertEqual(run.stderr, "")
        found = [sorted(re.findall(r'(?:in|out|inout) ".*', t)) for t in run.stdout.split("\f")]
        shown = [sorted(block.splitlines()) for block in blocks("docs/optics.md", "text")]
        self.assertEqual(found[:-1], shown)

    def test_the_json_sample_loads(self):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(blocks("docs/binding-json.md", "json")[0])
            file.flush()
            loaded = f'phasm_finish(phasm_builder_load("{file.name}"))'
            run = build_and_run(HEAD + describing([loaded]))
        self.assertIn('in "x": double (8), as log', run.stdout)

    def test_the_tutorial_captures(self):
        run = build_and_run("".join(blocks("docs/tutorial.md", "c")), PHASM_CALL_MODE="capture")
        self.assertIn("period_model: 20000 calls, 20000 captured", run.stderr)

    def test_a_model_in_c_answers_where_it_is_sure(self):
        main = """int main(void) {
            for (double x = 0.1, y = 0; x < 1; x += 0.5) {
                PHASM_CALL(small_angle(), y = -1, &x, &y);
                printf("%g ", y);
            }
            return !f_model();
        }"""
        source = HEAD + "".join(blocks("docs/pytorch.md", "c")) + main
        self.assertEqual(build_and_run(source, PHASM_CALL_MODE="infer").stdout, "0.1 -1 ")

    def test_each_form_of_a_batch_captures_its_rows(self):
        main = """int main(void) {
            struct cell c[] = {{3, 4, 0}};
            double x[] = {3, 0}, z[6];
            array_of_structs(c, 1);
            arrays_and_a_shared_value(x, 4, z, 2);
            through_an_index(x, (double[]){1, 4}, z + 2, (int[]){1, 0}, 2);
            without_the_macro(x, 4, z + 4, 2);
            return c->z + z[0] + z[1] + z[2] + z[3] + z[4] + z[5] != 29;
        }"""
        source = "".join(blocks("docs/batches.md", "c")) + main
        run = build_and_run(source, PHASM_CALL_MODE="capture")
        self.assertIn("f_model: 7 calls, 7 captured", run.stderr)

    def test_rows_on_a_device_go_to_the_original_by_default(self):
        before = """static phasm_surrogate *f_model(void) { return NULL; }
        static void launch_original(size_t n, const double *x, double *z, unsigned char *only) {
            printf("%g", *z = only ? 0 : x[n]);
        }"""
        main = "int main(void) { f_on_device(1, (double[]){1, 2}, &(double){0}, NULL); }"
        source = HEAD + before + "".join(blocks("docs/gpu.md", "c")) + main
        self.assertEqual(build_and_run(source).stdout, "2")

    def test_the_conservation_laws_are_accepted(self):
        surrogate = "PHASM_SURROGATE(laws, b) {" + "".join(blocks("docs/accuracy.md", "c")) + "}"
        run = build_and_run(HEAD + surrogate + describing(["laws()"]))
        self.assertEqual(run.stderr, "")
        self.assertIn("carbon", run.stdout)

    def test_every_block_of_code_belongs_to_a_test(self):
        for page in PAGES:
            languages = re.findall(r"^ *```(.*)\n(?s:.*?)^ *```$", page.read_text(), re.M)
            for language in set(languages) - {"sh", "console", "text"}:
                with self.subTest(page=page.name, language=language):
                    self.assertIn(page.stem, TESTED.get(language, "").split())

    def test_the_cmake_is_that_of_the_package_tests(self):
        projects = (ROOT / "tests/package").glob("*/CMakeLists.txt")
        built = "".join(path.read_text() for path in projects)
        for line in "".join(blocks("docs/install.md", "cmake")).splitlines():
            self.assertRegex(built, re.sub(r"<url>|0\\.1", r"\\S+", re.escape(line.rstrip(")"))))

    def test_every_flag_shown_is_one_that_its_subcommand_has(self):
        shown = set()
        for page in PAGES:
            for command, rest in re.findall(r"\bphasm (\w+)( [^`'\n|#>]*)", page.read_text()):
                flags = re.findall(r" (--[\w-]+)", rest.split(" -- ")[0])
                shown |= {(command, flag) for flag in flags}
        self.assertGreater(len(shown), 20)
        for command, flag in shown:
            with self.subTest(command=command, flag=flag):
                self.assertRegex(help_of(command), flag + r"(?![\w-])")

    def test_every_setting_and_counter_is_documented(self):
        source = (ROOT / "src/base/setting_table.c").read_text()
        for name in re.findall(r'\{"(PHASM_\w+)"', source):
            self.assertIn(f"| `{name}` |", (ROOT / "docs/settings.md").read_text())
        source = (ROOT / "src/mlflow/settings.c").read_text()
        for name in re.findall(r'"(MLFLOW_\w+)"', source):
            self.assertIn(f"`{name}`", (ROOT / "docs/versions.md").read_text())
        header = (ROOT / "include/phasm/phasm.h").read_text()
        for name in re.findall(r"PHASM_(?:COUNT|FALLBACK)_(\w+) =", header):
            self.assertIn(f"`{name}`", (ROOT / "docs/api.md").read_text())

    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                        slugs = [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
                        self.assertIn(anchor, slugs)


if __name__ == "__main__":
    unittest.main()
