"""Wrappers from source compile and link wherever the program keeps its types and functions."""

import shlex
import unittest

from building import LINK, PHASM, STRICT, cc, run
from descriptions import DescriptionTest

CAPTURE = {"PHASM_CALL_MODE": "capture", "PHASM_STRICT": "1"}
BOX = "struct box { int spare; double side; };\n"


class Linking(DescriptionTest):
    def wrapper(self, files, *words):
        for name, text in files.items():
            (self.folder / name).write_text(text)
        sources = [name for name in files if name.endswith((".c", ".cpp"))]
        run(self.folder, PHASM, "discover", "f", *sources, "--emit-c", "w.c", *words)
        return (self.folder / "w.c").read_text()

    def check_captures(self, *words):
        cc(self.folder, *words, *LINK)
        self.assertIn("f: 1 call", run(self.folder, "./a.out", **CAPTURE).stderr)
        self.assertEqual(len(list(self.folder.glob("phasm-data/f/captures/*.npy"))), 1)

    def test_types_of_system_headers(self):
        head = "#include <complex.h>\n#include <stdint.h>\n"
        f = "double complex f(uint16_t n, const int64_t *m)"
        main = f"{head}{f};\nint main(void) {{ return f(2, &(int64_t){{3}}) != 6; }}\n"
        self.wrapper({"f.c": f"{head}{f} {{ return (double)(n * *m); }}\n", "main.c": main})
        self.check_captures(*STRICT, "f.c", "main.c", "w.c", "-Wl,--wrap=f")

    def test_a_type_of_the_functions_own_file_takes_the_command_in_the_comment(self):
        f = "double f(struct box *box)"
        main = f"{BOX}{f};\nint main(void) {{ return f(&(struct box){{0, 3}}) != 9; }}\n"
        code = self.wrapper(
            {"f.c": f"{BOX}{f} {{ return box->side * box->side; }}\n", "main.c": main}
        )
        (command,) = [line for line in code.splitlines() if " cc -c " in line]
        cc(self.folder, *STRICT, *shlex.split(command.split("$(")[0])[2:])
        self.check_captures("main.c", "w.o")

    def test_types_that_only_a_callee_has(self):
        self.wrapper(
            {
                "f.h": "typedef struct box box;\nstruct shelf { box *top; };\n"
                "double side(box *);\ndouble f(box *, struct shelf *);\n",
                "f.c": '#include "f.h"\n'
                "double f(box *b, struct shelf *s) { return side(b) + side(s->top); }\n",
                "main.c": f'#include "f.h"\n{BOX}struct box unit = {{0, 2}};\n'
                "double side(box *b) { return b->side * unit.side; }\n"
                "int main(void) { return f(&(box){0, 1}, &(struct shelf){&(box){0, 3}}) != 8; }\n",
            }
        )
        self.check_captures(*STRICT, "f.c", "main.c", "w.c", "-Wl,--wrap=f")

    def test_a_rename_gets_the_calls_of_the_functions_own_file(self):
        source = "double f(double x);\ndouble f(double x) { return 2 * x; }\n"
        source += "int main(void) { return f(2) != 4; }\n"
        self.assertIn("line 2 to f_original", self.wrapper({"f.c": source}, "--rename"))
        edited = source.replace("f(double x) {", "f_original(double x) {") + '#include "w.c"\n'
        (self.folder / "f.c").write_text(edited)
        self.check_captures(*STRICT, "f.c")

    def test_cpp_is_wrapped_by_its_symbol(self):
        f = "double f(const box &b, double scale)"
        code = self.wrapper(
            {
                "f.cpp": f"{BOX}{f} {{ return b.side * scale; }}\n",
                "main.cpp": f"{BOX}{f};\nint main() {{ return f(box{{0, 3}}, 2) != 6; }}\n",
            }
        )
        self.assertIn("--wrap=_Z1fRK3boxd", code)
        self.check_captures("f.cpp", "main.cpp", "w.c", "-Wl,--wrap=_Z1fRK3boxd")


if __name__ == "__main__":
    unittest.main()
