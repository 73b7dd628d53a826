"""Allocations that fail, and memory that must not grow."""

import fcntl
import unittest
from functools import partial

from harness import RECORDING_MODES, FaultTest, size

MEMORY = (
    "^(?!.*(damaged|remove)).*((out of|Cannot allocate|limits on) memory|memory may have run out)"
)
SMALL = {"calls": 100, "cells": 10}


class MemoryTest(FaultTest):
    def prepare_rollback(self):
        """The newest model of the plane is wrong, and `phasm use` has chosen the one before."""
        self.host("capture", calls=10, writer=9)
        for what in 0, 1, "cell":
            self.store_model(what)
        self.phasm("use", "plane", 1)
        self.save_folder()

    def assert_only_blames_memory(self, run):
        for line in run.log.splitlines():
            # glibc aborts one of explore mode's workers that cannot register an exit handler.
            if "the original could not be given its inputs" not in line:
                with self.subTest():
                    self.assertRegex(line, MEMORY)


class Failing(MemoryTest):
    def test_from_the_start_of_a_program_to_its_exit(self):
        self.prepare_rollback()
        for mode in "original", *RECORDING_MODES, "infer":
            host = partial(self.host, mode, **SMALL if mode != "explore" else {"calls": 100})
            whole = host(), len(self.rows()[0])
            for run in self.afflicted(host, "allocation", 6, 10**6 if mode == "capture" else 200):
                self.assertEqual(run.status, 0, run)
                self.assert_only_blames_memory(run)
                self.assertEqual(self.leftovers(), [])
                self.assertFalse((self.folder / "set-aside").exists())
                rows = len(self.rows()[0])
                if mode != "adapt" and not run.log:
                    self.assertEqual(run.said("answered"), whole[0].said("answered"))
                    self.assertEqual(rows, whole[1])
            self.restore_folder()

    def test_each_in_turn_in_one_process_and_none_leaks(self):
        self.prepare_rollback()
        # Not capture mode, in which each turn leaves a file that the next allocates a name for.
        for mode in size(["infer"], ["infer", "validate", "summary"]):
            self.restore_folder()
            run = self.host(mode, sweep=1, **SMALL)
            self.assert_only_blames_memory(run)
            blocks = [blocks for blocks, _ in run.said("live")]
            print(f"{mode}: {len(blocks) - 2} allocations failed in turn")
            self.assertGreater(len(blocks), 100)
            self.assertEqual(blocks[-1], blocks[1])  # the first failure makes room for its text
            self.assertEqual(run.said("answered")[-1], run.said("answered")[0])

    def test_in_libtorch_once_it_is_loaded(self):
        self.store_model()
        run = self.host("infer", settings={"PHASM_ENGINE": "torch"}, sweep=size(17, 1), calls=4)
        print(f"libtorch: {len(run.said('live')) - 2} allocations failed in turn")
        self.assertEqual(run.answered, 4)

    def test_as_the_trainer_is_started(self):
        self.prepare_for("train")
        for run in self.afflicted(partial(self.host, "train", calls=10), "allocation", 6):
            self.assertEqual(run.status, 0, run)
            self.assertRegex(run.log, f"{MEMORY}|No new model will answer")

    def test_a_command_does_all_its_work_or_fails(self):
        commands = self.prepare_commands()
        before = self.contents()
        for name in "use", "import", "export":
            self.restore_folder()
            self.phasm(*commands[name])
            done = self.contents()
            for run in self.afflicted(partial(self.phasm, *commands[name]), "allocation", 6, 500):
                self.assertIn(run.status, (0, 1), run)
                self.assertEqual(self.contents(), before if run.status else done, run)
                self.assertEqual(run.status == 1, run.log != "", run)
                self.assert_only_blames_memory(run)


class Flat(MemoryTest):
    def test_no_more_is_allocated_after_many_calls_than_after_a_few(self):
        self.prepare_rollback()
        cases = [(mode, "native") for mode in (*RECORDING_MODES, "infer")]
        with open(self.folder / "adapt.lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)  # as another job's trainer would
            for mode, engine in cases + size([], [("infer", "torch"), ("validate", "torch")]):
                settings = {
                    "PHASM_ENGINE": engine,
                    "PHASM_CAPTURE_LIMIT": "100K",
                    "PHASM_AUDIT": "5%",
                }
                cells = 0 if mode in ("explore", "adapt") else 100
                options = {"calls": 1000, "cells": cells, "rounds": 60, "measure": 1, "flush": 1}
                live = self.host(mode, settings=settings, **options).said("live")
                (blocks, taken), (later_blocks, later_taken) = live[5], live[-1]
                # Adapt mode's thread may be in the middle of a look at the folder.
                self.assertLessEqual(later_blocks - blocks, 100 * (mode == "adapt"), (mode, live))
                self.assertLessEqual(later_taken - taken, 100_000 * (mode == "adapt"), mode)
                self.assertGreater(blocks, 0)


if __name__ == "__main__":
    unittest.main()
