"""Threads, forks, jumps and exits."""

import os
import unittest

from harness import ENGINE, IS_SPARING, HostTest, sized

STACK_KIB = {"native": 32, "torch": 128}[ENGINE]  # as docs/reliability.md promises
# LeakSanitizer cannot stop threads that a fork has left behind.
FORKING = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


class Lives(HostTest):
    def test_a_small_stack_serves_for_first_use_calls_and_exit(self):
        self.in_each_mode("plain", f"small_stack={STACK_KIB}")

    def test_an_exit_handler_makes_the_first_call(self):
        def check(run, modes):
            self.assert_sound(run, modes, uses_model=ENGINE == "native")

        self.in_each_mode("plain", "calls_while_exiting=0", check)

    if IS_SPARING:

        def test_one_process_lives_through_everything(self):
            scenes = (
                "changes_of_folder passing_threads=1000 jumps_from_handler=4 forks=3 "
                "calls_while_exiting=20 exit_from_thread=0"
            )
            self.in_each_mode("plain", scenes)

    else:

        def test_forks_lose_no_row_and_double_none(self):
            self.in_each_mode("plain", f"forks={sized(5, 100)}", **FORKING)

        def test_threads_come_and_go_and_share_a_few_shards(self):
            def check(run, modes):
                self.assert_sound(run, modes)
                self.assertLessEqual(len(list(run.folder("capture").glob("captures/*"))), 4)

            self.in_each_mode("plain", f"passing_threads={sized(1000, 10000)}", check)

        def test_a_thread_exits_while_others_call(self):
            for has_called in (0, 1):
                self.in_each_mode("plain", f"exit_from_thread={has_called}")

        def test_exit_handlers_and_destructors_call(self):
            self.in_each_mode("plain", "calls_while_exiting=20")

        def test_files_stay_where_the_program_started(self):
            def check(run, modes):
                self.assert_sound(run, modes)
                self.assertEqual(list((run.home / "first").iterdir()), [])

            self.in_each_mode("plain", "changes_of_folder", check, dir="phasm-data")

        def test_a_signal_handler_jumps_out_of_calls_and_threaded_batches(self):
            self.in_each_mode("plain", f"jumps_from_handler={sized(20, 100)}", threads=2)

    if ENGINE == "torch":

        def test_libtorch_is_refused_a_stack_that_it_would_overflow(self):
            run = self.compare("plain", "small_stack=32", ["infer"])
            self.assertEqual((run.answers("infer"), run.has_libtorch), ([], False))
            self.assertEqual(run.errors.count("a stack of 32 KiB"), 1)

        def test_the_program_ends_while_a_thread_loads_libtorch(self):
            # An exit from another thread is safe only while few of the constructors have run.
            stages = [f"exit_from_main={count}" for count in (2, 10, 300, 2000, 3000)]
            for scene in sized(["exit_from_main=300"], [*stages, "exit_from_thread=4"]):
                run = self.start("hasty", scene, ["infer"], strict=1)
                self.assertEqual(run.status, 0, (scene, run.errors))


if __name__ == "__main__":
    unittest.main()
