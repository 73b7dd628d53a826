"""Text that must agree with other text: the manuals with the code, and Fortran with C."""

import re
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def read(folder, pattern):
    return "".join(path.read_text() for path in sorted(folder.glob(pattern)))


def squeezed(text):
    return "".join(re.sub(r"// clang-format \w+", "", text).split())


def constants(text):
    return dict(re.findall(r"\b(PHASM_\w+) = (\d+)", text))


class Sources(unittest.TestCase):
    def test_the_manuals_show_only_code_that_is_compiled(self):
        for language, pattern in [("cpp", "*.cpp"), ("fortran", "*.f90")]:
            compiled = squeezed(read(HERE, pattern) + read(ROOT / "examples", "*/" + pattern))
            manual = read(ROOT / "docs", language + ".md") + read(ROOT / "docs", "batches.md")
            blocks = re.findall(rf"^```{language}\n(.*?)^```", manual, re.M | re.S)
            self.assertTrue(blocks)
            for block in blocks:
                self.assertTrue(squeezed(block) in compiled, block)

    def test_fortran_has_the_constants_of_c(self):
        c = constants(read(ROOT, "include/phasm/phasm.h"))
        fortran = constants(read(ROOT, "include/phasm/phasm.f90"))
        mirrored = {
            name for name in c if re.match("PHASM_(ERROR|MODE|COUNT|FALLBACK|FORMAT)_", name)
        }
        self.assertEqual(fortran, {name: c[name] for name in mirrored | fortran.keys()})

    def test_fortran_has_room_for_the_state_of_c(self):
        c = re.findall(r"opaque\[(\d+)\]", read(ROOT, "include/phasm/phasm.h"))
        fortran = re.findall(r":: (?:state|opaque)\((\d+)\)", read(ROOT, "include/phasm/phasm.f90"))
        self.assertEqual(len(c), 2)
        self.assertEqual(fortran, c)

    def test_every_macro_is_exercised(self):
        macros = re.findall(r"#define (PHASM_\w+\()", read(ROOT, "include/phasm/macros.h"))
        tests = read(HERE, "test_macros.c")
        self.assertEqual([macro for macro in macros if macro not in tests], [])


if __name__ == "__main__":
    unittest.main()
