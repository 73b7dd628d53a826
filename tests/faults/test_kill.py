"""kill -9 during capture, training and a swap of models: at the Nth call that changes a file, part
way through it if it is a long write, and by the clock."""

import os
import signal
import time
import unittest
from functools import partial

from harness import (
    COMMAND,
    NONE,
    RECORDING_MODES,
    STRUCK,
    Fault,
    FaultTest,
    finish,
    kill_all,
    only_in_full,
    size,
)

BUFFER_ROWS = (256 << 10) // 24 + 1
LONG = {"calls": 12000, "rounds": 3, "flush": 1}  # a round fills the buffer
SHORT = {"calls": 300, "rounds": 3, "flush": 1}  # too few for adapt mode to thin or train on


class KillTest(FaultTest):
    def kill(self, process, after=0):
        time.sleep(after)
        kill_all(process)
        run = finish(process)
        STRUCK["kill by the clock"] += run.status == -signal.SIGKILL
        return run


class Capture(KillTest):
    def check_mode(self, mode, few, many, **options):
        self.prepare_for(mode)
        for run in self.afflicted(partial(self.host, mode, **options), "kill", few, many):
            # Rows are also written by the clock, so a run may make fewer calls than the rehearsal.
            # And the copy of the program that explores may be the one to die.
            may_live = not self.was_struck() or mode == "explore"
            self.assertIn(run.status, [-signal.SIGKILL] + [0] * may_live, run)
            self.assert_all_opens()
            if mode not in ("summary", "explore"):
                self.assert_flushed_rows_kept(run)
            self.assertEqual(self.host(mode, writer=9, **options).log, "")
            self.assertEqual(self.leftovers(), [])

    def test_in_each_mode(self):
        for mode in RECORDING_MODES:
            self.check_mode(mode, 4, 40, **LONG if mode == "capture" else SHORT)

    @only_in_full
    def test_with_libtorch_in_the_program(self):
        self.environment["PHASM_ENGINE"] = "torch"
        self.check_mode("validate", 0, 5, **SHORT)

    def test_threads_of_runs_that_share_a_folder_by_the_clock(self):
        for turn in range(size(3, 30)):
            options = {"calls": 500, "rounds": 10**6, "nap": 500, "threads": 2, "flush": turn % 2}
            host = self.start_host(["train", "capture"][turn % 3 > 0], writer=2 * turn, **options)
            run = self.kill(host, self.random.uniform(0, 0.03))
            self.assert_flushed_rows_kept(run)
            kept = self.kept()
            for writer, count in run.said("made"):
                self.assertGreater(kept.get(writer, 0), count - BUFFER_ROWS)
        self.assert_all_opens()
        self.host("capture", writer=99)
        self.assertEqual(self.leftovers(), [])

    def test_threads_that_have_stopped_calling_lose_no_more_than_a_buffer_each(self):
        host = self.start_host("capture", calls=30000, threads=2, idle=1)
        for _ in range(2):
            self.await_line(host.stdout, "made")
        self.kill(host)
        self.assertGreater(min(self.kept()[writer] for writer in (0, 1)), 30000 - BUFFER_ROWS)

    def test_a_thread_that_has_stopped_calling_loses_only_calls_within_a_second_of_its_last(self):
        host = self.start_host("capture", calls=100, rounds=2, nap=1_100_000, idle=1)
        self.await_line(host.stdout, "made 0 200")
        self.kill(host)
        self.assertGreater(self.kept()[0], 100)


class Leftovers(KillTest):
    def test_those_of_a_living_writer_or_another_machine_stay_until_they_are_old(self):
        self.host("capture", Fault("kill", 5), status=-signal.SIGKILL)
        (dead,) = self.leftovers()
        start, machine, process, serial = dead.name.rsplit("-", 3)
        living = dead.with_name(f"{start}-{machine}-{os.getpid()}-{serial}")
        foreign, old = (dead.with_name(f"{start}-{16 * digit}-{process}-0") for digit in "01")
        users = dead.with_name(".notes")
        for path in living, foreign, old, users:
            path.touch()
        for path in old, users:
            os.utime(path, (0, time.time() - 2 * 86400))
        self.host("capture")
        self.assertCountEqual(self.leftovers(), [living, foreign, users])


class Commands(KillTest):
    def setUp(self):
        super().setUp()
        self.commands = self.prepare_commands()

    def check_folder(self, rows=(1500,), current=(2, 3)):
        info = self.assert_all_opens()
        self.assertIn(len(self.rows()[0]), rows)
        self.assertIn(info["current"]["version"], current)
        run = self.host("infer")
        self.assertEqual(run.log, "")
        self.assertGreater(run.answered, 400)

    def check_command(self, words, few, many, **outcomes):
        for run in self.afflicted(partial(self.phasm, *words), "kill", few, many):
            self.assertEqual(run.status, -signal.SIGKILL)
            self.check_folder(**outcomes)
            self.phasm(*words)
            self.assertEqual(self.leftovers(), [])

    def test_use(self):
        self.check_command(self.commands["use"], 2, 20, current=(1, 2))

    def test_import_and_export_of_rows(self):
        self.check_command(self.commands["import"], 2, 20, rows=(1500, 3000), current=(2,))
        self.check_command(self.commands["export"], 1, 20, current=(2,))

    def test_train(self):
        self.check_command(self.commands["train"], 1, 20)

    @only_in_full
    def test_import_of_a_model(self):
        self.phasm("export", "plane", "--output", "model.pt")
        self.check_command(["import", "plane", "model.pt"], 0, 8)

    @only_in_full
    def test_a_run_in_train_mode_and_the_command_by_the_clock(self):
        start = time.monotonic()
        for turn in range(13):
            self.restore_folder()
            process = (
                self.start([COMMAND, "train"], {})
                if turn % 2
                else self.start_host("train", calls=500, writer=1)
            )
            if turn == 0:
                self.assertEqual(finish(process).status, 0)
                whole = time.monotonic() - start
            else:
                self.kill(process, self.random.uniform(0, whole))
            self.check_folder(rows=range(1500, 2001))


class Adapting(KillTest):
    def start_adapting(self, writer):
        options = {"calls": 200, "rounds": 10**6, "nap": 20000, "writer": writer}
        return self.start_host("adapt", settings={"PHASM_LOG": "info"}, **options)

    @only_in_full
    def test_a_trainer_that_dies_while_it_stores_blocks_no_other(self):
        for moment in self.random.sample(range(1, 21), 10):
            self.prepare_for("adapt")
            self.afflict_command(Fault("kill", moment))
            host = self.start_adapting(0)
            log = self.await_line(host.stderr, "the trainer died")
            STRUCK["kill"] += 1
            self.afflict_command(NONE)
            if "answers from here on" not in log:
                self.await_line(host.stderr, "answers from here on")
            self.assertEqual(self.kill(host).status, -signal.SIGKILL)
            self.assert_all_opens()
            self.assertGreater(self.host("infer").answered, 400)

    def test_a_program_that_is_killed_while_it_swaps_models(self):
        self.host("capture", calls=10, writer=99)
        self.store_model()
        self.store_model()
        for turn in range(size(1, 10)):
            host = self.start_adapting(turn)
            self.await_line(host.stdout, "made")
            self.phasm("use", "plane", 1 + turn % 2)
            run = self.kill(host, self.random.uniform(0, size(0.1, 2.5)))
            self.assertEqual(run.status, -signal.SIGKILL)
            self.assertNotIn("warning", run.log)
            self.assertEqual(self.assert_all_opens()["current"]["version"], 1 + turn % 2)


if __name__ == "__main__":
    unittest.main()
