"""phasm trace finds a function wherever it runs, and says clearly why it cannot."""

import json
import shutil
import signal
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from tracing import PHASM, Traced, TraceTest, run

SCALE = "double gain = 2;\ndouble scale(double x) { return gain * x; }\n"
MAIN = "int main(void) { for (int i = 0; i < 5; i++) scale(i); }\n"
ROLES = {"x": "input", "gain": "input", "return": "output"}
LIBRARY = ["-g", "-O2", "-shared", "-fPIC"]
CALL_BYTES = 496
# Stands in for the tracer: sends the file to the socket of the command that runs it.
SENDS_FILE = """#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
int main(void) {
    static char bytes[4096];
    struct sockaddr_un address = {AF_UNIX};
    sprintf(address.sun_path, "%s/trace", dirname(getenv("VALGRIND_LIB")));
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
    size_t size = fread(bytes, 1, sizeof bytes, fopen("sent", "r"));
    return connect(descriptor, (void *)&address, sizeof address) ||
           send(descriptor, bytes, size, 0) < 0;
}"""


def record(kind, body):
    return struct.pack("II", kind, len(body)) + body


class Places(TraceTest):
    def check(self, traced, calls):
        self.assertEqual((traced.roles, traced.work["calls"]), (ROLES, calls))

    def test_a_library_with_a_global_that_the_program_copies(self):
        self.build(SCALE, *LIBRARY, compiler="clang", output="libscale.so")
        source = "extern double gain; double scale(double); int main(void) { gain = 7; scale(1); }"
        self.build(source, "-no-pie", "-L.", "-lscale", "-Wl,-rpath,$ORIGIN")
        traced = self.trace("scale")
        self.check(traced, 1)
        self.assertEqual(traced.span("gain", "read"), (7, 7))

    def test_a_library_that_python_opens_with_a_thread_local(self):
        self.build("_Thread_local " + SCALE, *LIBRARY, output="libscale.so")
        script = "import ctypes as c; c.CDLL('./libscale.so').scale(c.c_double(3))"
        traced = self.trace("scale", sys.executable, "-S", "-c", script)
        self.check(traced, 1)
        self.assertEqual(traced.span("return", "written"), (6, 6))

    def test_a_script_that_runs_a_program_that_forks(self):
        source = "int main(void) { scale(1); int is_child = !fork(); scale(is_child); wait(0); }"
        self.build(f"#include <sys/wait.h>\n#include <unistd.h>\n{SCALE}{source}", "-g")
        self.check(self.trace("scale", "sh", "-c", "./program && ./program"), 6)

    def test_threads_that_call_at_once(self):
        source = """#include <sched.h>
        void slow(double x, double *out) { *out = 0; sched_yield(); *out += x; }
        int main(void) {
            double out[64];
            #pragma omp parallel for num_threads(4)
            for (int i = 0; i < 64; i++) slow(i, out + i);
        }"""
        self.build(source, "-g", "-fopenmp")
        traced = self.trace("slow", OMP_WAIT_POLICY="passive")
        self.assertEqual(
            (traced.roles, traced.work["calls"]), ({"x": "input", "*out": "output"}, 64)
        )
        self.assertEqual(traced.span("*out", "written"), (0, 63))

    def test_work_that_other_threads_do_is_owned_up_to(self):
        source = """void fill(double *v) {
            #pragma omp parallel for
            for (int i = 0; i < 8; i++) v[i] = i;
        }
        int main(void) { double v[8]; fill(v); }"""
        self.build(source, "-g", "-fopenmp")
        (remark,) = self.trace("fill", OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive").of_kind(
            "limit"
        )
        self.assertIn("OMP_NUM_THREADS=1", remark["text"])
        alone = self.trace("fill", OMP_NUM_THREADS="1")
        self.assertEqual((alone.places["v[]"]["shape"], alone.kinds()), ([8], set()))

    def test_sorting_is_pure(self):
        source = """#include <stdlib.h>
        static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        void sort(int *v) { qsort(v, 500, sizeof *v, order); }
        int main(void) { int v[500]; for (int i = 0; i < 500; i++) v[i] = -i; sort(v); }"""
        self.build(source, "-g")
        traced = self.trace("sort")
        self.assertEqual((traced.roles, traced.remarks), ({"v[]": "both"}, []))

    def test_a_name_that_the_c_library_has_too(self):
        self.build((SCALE + MAIN).replace("scale", "step"), "-g")
        self.check(self.trace("step"), 5)

    def test_an_installation_moved_to_an_awkward_path(self):
        built = Path(PHASM).parents[1]
        moved = self.folder / "a b:c$d"
        (plugin,) = built.glob("lib*/**/phasm/libphasm_trace.so")
        plugins = moved / plugin.parent.relative_to(built)
        shutil.copytree(plugin.with_name("tracer"), plugins / "tracer")
        shutil.copy(plugin, plugins)
        (moved / "bin").mkdir()
        shutil.copy(PHASM, moved / "bin")
        self.build(SCALE + MAIN, "-g")
        words = [moved / "bin/phasm", "trace", "scale", "--json", "--", "./program"]
        self.check(Traced(run(self.folder, *words).stdout), 5)
        shutil.rmtree(plugins / "tracer")
        self.assertIn("install phasm again", run(self.folder, *words, status=1).stderr)


class Options(TraceTest):
    def test_it_stops_an_endless_program_after_some_calls(self):
        self.build(SCALE + "int main(void) { for (int i = 0;; i++) scale(i); }", "-g")
        done = self.phasm("scale", "--calls", 7, "--json", "--", "sh", "-c", "./program; touch on")
        traced = Traced(done.stdout)
        self.assertEqual((traced.work["calls"], traced.span("x", "read")), (7, (0, 6)))
        self.assertEqual(done.stderr, "")
        self.assertFalse((self.folder / "on").exists())

    def test_a_binding_is_written(self):
        self.build(SCALE + MAIN, "-g")
        self.phasm("scale", "--emit-binding", "scale.json", "--", "./program")
        variables = json.loads((self.folder / "scale.json").read_text())["variables"]
        self.assertEqual({variable["name"] for variable in variables}, set(ROLES))

    def test_a_crash_leaves_the_calls_before_it(self):
        self.build(SCALE + "int main(void) { scale(1); __builtin_trap(); }", "-g")
        done = self.phasm("scale", "--json", "--", "./program")
        self.assertEqual(Traced(done.stdout).work["calls"], 1)
        self.assertIn("ended by a signal", done.stderr)

    def test_an_interrupt_leaves_the_calls_before_it(self):
        source = 'int main(void) { scale(1); write(1, "!", 1); pause(); }'
        self.build(f"#include <unistd.h>\n{SCALE}{source}", "-g")
        words = [PHASM, "trace", "scale", "--json", "--", "./program"]
        with subprocess.Popen(
            words,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as command:
            self.assertEqual(command.stderr.read(1), b"!")
            command.send_signal(signal.SIGINT)
            printed, _ = command.communicate()
        self.assertEqual((command.returncode, Traced(printed).work["calls"]), (0, 1))

    def test_wrong_usage(self):
        for words in [[], ["f"], ["--", "true"], ["f", "--calls", "0", "--", "true"]]:
            self.assertIn("phasm trace --help", self.phasm(*words, status=2).stderr)


class Refusals(TraceTest):
    def test_avx512(self):
        source = 'void wide(void) { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }'
        self.build(source + "int main(void) { wide(); }", "-g")
        self.assertRegex(self.refusal("wide"), "wide in .*program uses AVX-512.*-mno-avx512f")

    def test_a_stripped_program_is_not_even_run(self):
        source = '#include <stdio.h>\nint main(void) { fopen("ran", "w"); scale(1); }'
        self.build(SCALE + source, "-s")
        self.assertRegex(self.refusal("scale"), "is stripped.*without -s")
        self.assertFalse((self.folder / "ran").exists())

    def test_an_inlined_function(self):
        source = "int main(int n, char **w) { return scale(n) < 0; }"
        for linkage in ["static ", ""]:
            self.build(
                SCALE.replace("double scale", linkage + "double scale") + source, "-g", "-O2"
            )
            self.assertRegex(self.refusal("scale"), "inlined (it|scale) into main.*noipa")

    def test_a_function_that_is_inlined_only_in_places_gets_a_warning(self):
        source = "int main(int n, char **w) { double (*volatile f)(double) = scale;"
        self.build(SCALE + source + "return f(1) < scale(n); }", "-g", "-O2")
        done = self.phasm("scale", "--", "./program")
        self.assertIn("some calls may have been missed", done.stderr)

    def test_a_function_that_is_never_called(self):
        self.build(SCALE + "int main(void) { return 3; }", "-g")
        message = self.refusal("scale")
        self.assertIn("was never called; give the program an input", message)
        self.assertIn("exited with status 3", message)

    def test_a_misspelt_name(self):
        self.build(SCALE + MAIN, "-g")
        self.assertRegex(self.refusal("scail"), "has no symbol scail; check the spelling")

    def test_two_functions_of_one_name(self):
        (self.folder / "other.c").write_text("static void scale(void) {} void g(void) { scale(); }")
        self.build(SCALE.replace("double scale", "static double scale") + MAIN, "other.c", "-g")
        self.assertIn("'program.c:scale'", self.refusal("scale"))
        self.assertEqual(self.trace("program.c:scale").roles, ROLES)

    def test_a_damaged_trace(self):
        self.build(SCALE + SENDS_FILE, "-g")
        hello = record(1, b"PHASMTRC" + struct.pack("Q", 1))
        call = struct.pack("IIQ", 0, 1, 1).ljust(CALL_BYTES, b"\0")
        sound = record(5, call + struct.pack("QQ16xIBB2x", 8, 0, 0, 1, 0))
        damaged = {
            "no greeting": sound,
            "another version": record(1, b"PHASMTRC" + struct.pack("Q", 2)),
            "a huge record": hello + struct.pack("II", 5, 0xFFFFFFF8),
            "an unknown record": hello + record(99, b""),
            "a missing cell": hello + record(5, call),
            "an origin to come": hello + record(5, call + struct.pack("QQ16xIBB2x", 8, 0, 8, 1, 0)),
            "an unknown function": hello + record(4, struct.pack("IIQQ", 1, 7, 0, 0)),
            "a path without end": hello + record(2, bytes(24) + b"/dev/nul"),
        }
        for name, contents in damaged.items():
            (self.folder / "sent").write_bytes(contents)
            self.assertIn("the trace is damaged", self.refusal("scale"), name)
        (self.folder / "sent").write_bytes(hello + sound)
        self.assertEqual(self.trace("scale").work["calls"], 1)

    def test_a_missing_program(self):
        self.assertIn("cannot run ./program", self.refusal("scale"))

    def test_a_missing_valgrind(self):
        self.build(SCALE + MAIN, "-g")
        self.assertIn("install valgrind", self.refusal("scale", PATH=str(self.folder)))


if __name__ == "__main__":
    unittest.main()
