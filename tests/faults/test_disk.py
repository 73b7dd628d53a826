"""A disk that is full, takes writes in pieces, limits the size of files, or cannot be written."""

import os
import subprocess
import unittest
from functools import partial

from harness import NONE, RECORDING_MODES, Fault, FaultTest, only_in_full, size

FULL_DISK = "No space left on device; free some space"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def limited(blocks):
    return ["sh", "-c", f'ulimit -f {blocks} && exec "$@"', "sh"]


class Host(FaultTest):
    def test_a_disk_that_fills_at_any_call_costs_one_line_and_no_earlier_row(self):
        for mode in RECORDING_MODES:
            self.prepare_for(mode)
            host = partial(self.host, mode, calls=300, rounds=2, flush=1)
            for run in self.afflicted(host, "disk", 5):
                self.assertEqual(run.status, 0, run)
                self.assert_all_opens()
                self.assertEqual(self.leftovers(), [])
                if mode not in ("summary", "explore"):
                    self.assert_flushed_rows_kept(run)
                    self.assertTrue(run.log or self.kept() == {0: 600})
                if run.log:
                    self.assert_one_line(run, FULL_DISK)

    def test_short_writes_lose_nothing(self):
        for mode in "capture", "validate", "adapt":
            self.prepare_for(mode)
            self.assertEqual(self.host(mode, Fault("short", 1)).log, "")
            self.assert_all_opens()
            self.assertEqual(self.kept(), {0: 500})

    def test_a_limit_on_the_size_of_files_does_not_kill_it(self):
        for mode in RECORDING_MODES:
            for blocks in 0, 4:
                self.prepare_for(mode)
                run = self.host(mode, launcher=limited(blocks))
                if (mode, blocks) != ("summary", 4):
                    self.assert_one_line(run, "raise ulimit -f")
                self.assert_all_opens()
                self.assertEqual(self.leftovers(), [])

    def test_a_trainer_that_finds_the_disk_full_is_reported_and_the_rows_are_kept(self):
        self.afflict_command(Fault("disk", 1))
        self.assert_one_line(self.host("train", calls=1500), FULL_DISK)
        self.assertEqual(self.kept(), {0: 1500})

    def test_adapting_rests_while_the_disk_is_full_and_then_goes_on(self):
        self.afflict_command(Fault("disk", 1))
        options = {"calls": 200, "rounds": 10**6, "nap": 20000}
        host = self.start_host("adapt", settings={"PHASM_LOG": "info"}, **options)
        log = self.await_line(host.stderr, "try again")
        self.afflict_command(NONE)
        self.assertRegex(log, f"{FULL_DISK}.* after 1 s")
        self.await_line(host.stderr, "answers from here on")

    @only_in_full
    @unittest.skipUnless(os.geteuid() == 0, "only root can mount it")
    def test_a_real_file_system_that_fills(self):
        self.data.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "test", self.data], check=True)
        self.addCleanup(subprocess.run, ["umount", self.data], check=True)
        self.assert_one_line(self.host("capture", calls=100000), "free some space")
        self.assertGreater(self.kept()[0], 30000)
        self.phasm("export", "plane", "--output", "table.csv")
        for words in (
            ["export", "plane", "--output", self.data / "a.csv"],
            ["import", "plane", "table.csv"],
        ):
            self.assert_one_line(self.phasm(*words, status=1), FULL_DISK)
        with open(self.data / "filler", "wb", buffering=0) as filler:
            filler.write(bytes(1 << 20))
        for mode in "capture", "summary", "adapt", "explore":
            self.assert_one_line(self.host(mode, writer=1), "free some space")
        self.assert_one_line(self.phasm("train", status=1), FULL_DISK)
        self.assert_all_opens()
        self.assertEqual(self.leftovers(), [])


class Commands(FaultTest):
    def setUp(self):
        super().setUp()
        self.commands = self.prepare_commands()
        self.before = self.contents()

    def test_a_command_that_finds_the_disk_full_changes_nothing(self):
        for name, words in self.commands.items():
            if name == "train" and size(True, False):
                continue
            for run in self.afflicted(partial(self.phasm, *words), "disk", 3, 16):
                if run.status != 0:
                    self.assert_one_line(run, FULL_DISK)
                    self.assertEqual((run.status, self.contents()), (1, self.before))
                self.assert_all_opens()
                self.assertEqual(self.leftovers(), [])

    def test_nor_does_one_under_a_limit_on_the_size_of_files(self):
        for name in size(["use", "import", "export"], self.commands):
            run = self.phasm(*self.commands[name], launcher=limited(0), status=1)
            self.assert_one_line(run, "raise ulimit -f")
            self.assertEqual(self.contents(), self.before)


class ReadOnly(FaultTest):
    def setUp(self):
        super().setUp()
        self.commands = self.prepare_commands()
        self.before = self.contents()
        subprocess.run(["chmod", "-R", "a-w", self.data], check=True)
        self.addCleanup(subprocess.run, ["chmod", "-R", "u+w", self.data], check=True)

    def test_models_answer_without_a_word(self):
        for engine in size(["native"], ["native", "torch"]):
            run = self.host("infer", settings={"PHASM_ENGINE": engine}, process=NOBODY)
            self.assertEqual(run.log, "")
            self.assertGreater(run.answered, 450)
        self.assertEqual(self.phasm("info", "plane", **NOBODY).log, "")

    def test_a_mode_that_writes_says_so_once(self):
        for mode in *RECORDING_MODES, "train":
            for folder in self.data, self.data / "new":
                if (mode, folder.name) != ("validate", "new"):
                    run = self.host(mode, settings={"PHASM_DIR": str(folder)}, process=NOBODY)
                    self.assert_one_line(run, "Permission denied; make the folder writable")

    def test_so_does_a_command(self):
        for words in self.commands.values():
            self.assert_one_line(self.phasm(*words, status=1, **NOBODY), "make the folder writable")
        self.assertEqual(self.contents(), self.before)


if __name__ == "__main__":
    unittest.main()
