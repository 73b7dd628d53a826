"""A trace's FLOPs and bytes are those that theory gives."""

import unittest

from tracing import BUILDS, TraceTest, run, trace_many

KERNELS = """
void axpy(int n, double a, const double *restrict x, double *restrict y) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}
void product(int n, const float *restrict a, const float *restrict b, float *restrict c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}
double horner(int n, const double *terms, double x) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum = sum * x + terms[i];
    return sum;
}
"""
MAIN = """
void axpy(int, double, const double *, double *);
void product(int, const float *, const float *, float *);
double horner(int, const double *, double);
static double x[1024], y[1024];
static float a[256], b[256], c[256];
int main(void) {
    for (int call = 0; call < 3; call++) {
        axpy(1024, 2, x, y);
        product(16, a, b, c);
        horner(10 * (call + 1), x, 0.5);
    }
}
"""
KEYS = ["float_flops", "double_flops", "bytes_read", "bytes_written", "distinct_bytes"]
THEORY = {
    "axpy": [0, 2 * 1024, 2 * 8 * 1024, 8 * 1024, 2 * 8 * 1024],
    "product": [2 * 16**3, 0, 2 * 4 * 16**3, 4 * 16**2, 3 * 4 * 16**2],
    "horner": [0, 2 * 20, 8 * 20, 0, 8 * 20],
}


def counts(traced):
    return [traced.work[key] for key in KEYS]


def has_avx2_and_fma():
    with open("/proc/cpuinfo") as file:
        return {"avx2", "fma"} <= set(file.read().split())


class Work(TraceTest):
    def build_kernels(self, compiler, *flags):
        (self.folder / "kernels.c").write_text(KERNELS)
        self.build(MAIN, "kernels.c", *flags, compiler=compiler)

    def test_counts_match_theory(self):
        vectors = ["-mavx2", "-mfma"] if has_avx2_and_fma() else []
        for build in [*BUILDS, ("gcc", "-O3", *vectors), ("clang", "-O3", *vectors)]:
            self.build_kernels(*build, "-g")
            found = trace_many(self.folder, THEORY, "./program")
            self.assertEqual({name: counts(found[name]) for name in THEORY}, THEORY, build)

    def test_a_stripped_library_gives_its_work(self):
        self.build(KERNELS, "-O2", "-shared", "-fPIC", "-s", output="libkernels.so")
        self.build(MAIN, "-L.", "-lkernels", "-Wl,-rpath,$ORIGIN", "-s")
        traced = self.trace("product")
        self.assertEqual((traced.work["calls"], counts(traced)), (3, THEORY["product"]))
        self.assertEqual((traced.places, traced.kinds()), ({}, {"limit"}))

    def test_without_debug_information_no_binding_is_written(self):
        self.build_kernels("gcc", "-O2")
        done = self.phasm("axpy", "--emit-binding", "b.json", "--", "./program", status=1)
        self.assertIn("compile it with -g", done.stderr)
        self.assertFalse((self.folder / "b.json").exists())

    def test_a_function_of_the_maths_library(self):
        source = "#include <math.h>\nint main(int n, char **w) { return tgamma(n + 0.5) < 0; }"
        self.build(source, "-lm")
        work = self.trace("tgamma").work
        self.assertEqual(work["calls"], 1)
        self.assertTrue(10 < work["double_flops"] < work["instructions"], work)

    def test_the_program_computes_what_it_does_alone(self):
        source = """#include <math.h>
        #include <stdio.h>
        double f(double x) { return sqrt(x) / 3; }
        int main(void) { for (int i = 0; i < 9; i++) printf("%a\\n", f(i)); }"""
        self.build(source, "-g", "-lm")
        alone = run(self.folder, "./program").stdout
        self.assertEqual(self.phasm("f", "--json", "--", "./program").stderr, alone)
        self.assertTrue(self.phasm("f", "--", "./program").stdout.startswith(alone))


if __name__ == "__main__":
    unittest.main()
