"""A program that knows nothing of phasm, steered under `phasm run --console`."""

import json
import math
import subprocess
import unittest
from pathlib import Path

from steering import LINKED, PHASM, ConsoleTest, tell, values, write

# As in docs/no-recompile.md.
WALK = """
replace wave
tolerance return 0.05
network 2 16
mode capture
wait 5000
train --steps 400
mode infer
wait 1000
counters
"""
TRUTH = math.sin(1) * 1.5


class UnchangedProgram(ConsoleTest):
    def run_plain(self, *options, wrapper=(), arguments=(), **settings):
        source = Path(__file__).parent / "plain.c"
        subprocess.run(
            ["gcc", "-g", "-rdynamic", source, "-lm", "-o", "plain"], check=True, cwd=self.home
        )
        words = [PHASM, "run", "--console", *options, "--", *wrapper, "./plain", *arguments]
        return self.start(words, {"PHASM_AUDIT": "0", **settings})

    def test_from_original_through_capture_and_train_to_infer_and_back(self):
        program = self.run_plain(PHASM_PROMISE="90%", PHASM_STRICT="1")
        self.assertEqual(tell(program, 1), TRUTH)

        output, _ = self.console(program.pid, "--json", given=WALK)
        counters = json.loads(output.splitlines()[-1])["counters"]
        self.assertGreaterEqual(counters["captured"], 5000)
        self.assertGreater(counters["answered"], 800)
        first = tell(program, 1)
        self.assertNotEqual(first, TRUTH)
        self.assertAlmostEqual(first, TRUTH, delta=0.05)
        self.check_stored_model()

        console = self.attach()
        self.check_comparison(console)
        self.assertEqual(self.ask(console, "train --steps 400 --seed 2")["model"], 2)
        self.assertNotIn(tell(program, 1), [first, TRUTH])
        self.assertEqual(self.ask(console, "rollback")["model"], 1)
        self.assertEqual(tell(program, 1), first)
        self.check_terms(console, program, first)

        self.ask(console, "mode original")
        self.assertEqual(tell(program, 1), TRUTH)
        self.assertIn("has no model before 1", self.finish(console, 1, "rollback\n")[1])
        self.assertRegex(self.finish(program)[1], r"wave: saw \d+ calls")

    def check_stored_model(self):
        """It has the console's size, and the promise of the program's settings."""
        info, _ = self.finish(self.start([PHASM, "info", "wave"]))
        self.assertIn("2-16-16-1", info)
        self.assertIn("that 90% of answered calls", info)

    def check_comparison(self, console):
        self.ask(console, "pause")
        row = values(self.ask(console, "print"))
        x, y = row["x", "in"]["original"], row["y", "in"]["original"]
        self.assertEqual(row["return", "out"]["original"], math.sin(x) * y)
        self.assertAlmostEqual(row["return", "out"]["model"], math.sin(x) * y, delta=0.2)
        self.assertGreater(self.ask(console, "time")["answered"], 70)
        trained = self.ask(console, "ranges")["ranges"][1]["trained"]
        self.assertEqual([round(end, 1) for end in trained], [1, 2])
        self.ask(console, "resume")

    def check_terms(self, console, program, answer):
        self.ask(console, "bounds x 0 0.9")
        self.assertEqual(tell(program, 1), TRUTH)
        self.ask(console, "bounds x -inf inf")
        self.assertEqual(tell(program, 1), answer)
        self.assertTrue(self.ask(console, "tolerance return 1e-9")["model_withdrawn"])
        self.assertEqual(tell(program, 1), TRUTH)
        self.assertTrue(self.ask(console, "tolerance return 1e-8")["model_withdrawn"])
        self.assertFalse(self.ask(console, "tolerance return 0.05")["model_withdrawn"])
        self.assertEqual(tell(program, 1), answer)  # of the model rolled back to, not the latest
        self.assertEqual(self.ask(console, "use 1")["model"], 1)

    def test_a_further_function_is_replaced_while_another_is_paused(self):
        shell = ["sh", "-c", '"$0"; true']
        program = self.run_plain("--replace", "half", wrapper=shell, PHASM_CONSOLE="pause")
        elsewhere = self.home / "elsewhere"
        elsewhere.mkdir()
        (elsewhere / "my wave.h").write_text("double wave(double x, double y);\n")
        console = self.attach("plain", "--wait", 60, cwd=elsewhere)
        self.assertEqual(self.ask(console, "pause")["surrogate"], "half")
        reply = self.ask(console, "replace wave --header 'my wave.h'")
        self.assertRegex(reply["message"], "(?s)my wave.h.*wave is replaced and selected")
        self.assertEqual(self.ask(console, "step")["surrogate"], "wave")
        _, errors = self.finish(console, 1, "replace absent\n")
        self.assertIn("cannot replace absent", errors)
        self.assertIn("training failed", self.commands("select half", "train", status=1)[1])
        self.assertEqual(tell(program, 1), TRUTH)
        self.finish(program)

    def test_a_console_may_die_while_the_server_waits_for_the_paused_thread(self):
        source = "double half(double); __attribute__((constructor)) void f(void) { half(1); }"
        build = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", "library.so"]
        subprocess.run(build, input=source, text=True, check=True, cwd=self.home)
        program = self.run_plain(
            "--replace", "half", arguments=["./library.so"], PHASM_CONSOLE="pause"
        )
        console = self.attach("--wait", 60)
        self.ask(console, "pause")  # within dlopen, whose lock a replacement needs
        write(console, "replace wave")
        self.eventually((self.home / "phasm-data" / "wave" / "assumed.json").exists)
        console.kill()
        self.assertEqual(tell(program, 1), TRUTH)
        self.finish(program)

    def test_a_linked_program_uses_the_agent_that_was_preloaded(self):
        program = self.start([PHASM, "run", "--console", "--", LINKED])
        tell(program, "add 1 2")
        self.commands("mode summary")
        tell(program, "add 1 2")
        self.assertIn("add: 1 call", self.finish(program)[1])


if __name__ == "__main__":
    unittest.main()
