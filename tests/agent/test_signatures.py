"""The System V convention, as gcc, clang and gfortran follow it."""

import shutil
import unittest
from pathlib import Path

import signatures
from running import INFER, RunTest, replacing

FEATURES = Path("/proc/cpuinfo").read_text().split()
# The last has whatever wider registers this processor has.
OPTIMISATIONS = [["-O0"], ["-O2"]]
OPTIMISATIONS += [["-O2", f"-m{name}"] for name in ["avx2", "avx512f"] if name in FEATURES]


class Signatures(RunTest):
    def check(self, compiler, flags):
        cases = signatures.listed(has_avx=len(flags) > 1)
        source = self.built / "signatures.c"
        source.write_text(signatures.program(cases))
        program = self.build("signatures", source, *flags, "-Wno-psabi", compiler=compiler)
        shutil.rmtree(self.data, ignore_errors=True)

        seen = self.assert_unharmed(cases, program)
        self.assertEqual(seen, dict.fromkeys(cases, signatures.TURNS))
        for name, case in cases.items():
            self.assertEqual(self.captures(name), list(signatures.expected_rows(*case)), case)
        answers, errors = self.under_phasm(replacing(*cases), program, settings=INFER)
        self.assertEqual(answers, self.alone(program, "with-an-offset"), errors)
        self.assertFalse(set(answers.splitlines()) & set(self.alone(program).splitlines()))

    def test_every_signature_is_kept_captured_and_answered(self):
        for compiler in ["gcc", "clang"]:
            for flags in OPTIMISATIONS:
                with self.subTest(compiler=compiler, flags=flags):
                    self.check(compiler, flags)

    def test_old_style_floats_come_as_doubles(self):
        program = self.build("old_style", "old_style.c", "-std=gnu89")
        self.assertEqual(self.assert_unharmed(["weigh"], program), {"weigh": 1})
        self.assertEqual(self.captures("weigh"), [[0.5, 1, 2, 3, 4, 5, 6, 7, 1.25, 179.75]])
        self.assertEqual(
            self.under_phasm(replacing("weigh"), program, settings=INFER)[0], "180.75\n"
        )

    def test_fortran_passes_by_reference(self):
        program = self.build("by_reference", "by_reference.f", "-O0", compiler="gfortran")
        options = ["--binding", self.binding("step", ["x", "rate"], ["y"])]
        self.assertEqual(self.assert_unharmed(["step"], program, options=options), {"step": 2})
        self.assertEqual(self.captures("step"), [[1, 0.5, 0.5], [2, 0.5, 1]])
        output, _ = self.under_phasm(["--replace", "step", *options], program, settings=INFER)
        self.assertEqual(output.split(), ["3.0", "4.0"])

    def test_exploring_puts_its_inputs_in_registers_and_on_the_stack(self):
        program = self.build("many", "old_style.c", "-std=gnu89", "-DFLOAT=double")
        binding = self.binding("weigh", "abcdefghi", ["return"])
        for workers in ["0", "2"]:
            settings = {"PHASM_CALL_MODE": "explore", "PHASM_WORKERS": workers}
            settings |= {"PHASM_ROUNDS": "0", "PHASM_SAMPLES": "20"}
            options = ["--replace", "weigh", "--binding", binding]
            self.assertEqual(self.under_phasm(options, program, settings=settings)[0], "179.75\n")
            rows = self.captures("weigh")
            self.assertGreaterEqual(min(len(set(column)) for column in zip(*rows, strict=True)), 20)
            for *inputs, output in rows:
                self.assertAlmostEqual(output, sum((i + 1) * x for i, x in enumerate(inputs)))
            shutil.rmtree(self.data)


if __name__ == "__main__":
    unittest.main()
