"""Hosts that have libraries of their own, or that load phasm as one."""

import os
import unittest
from pathlib import Path

from harness import ENGINE, HostTest, sized


class Neighbours(HostTest):
    def test_another_blas_and_cjson_and_openmp_threads(self):
        def check(run, modes):
            self.assert_sound(run, modes)
            self.assertIn(
                "3 OpenMP threads, 3 BLAS threads, 2 BLAS calls, 1 cJSON calls", run.state
            )

        self.in_each_mode("own_libraries", "calls", check, threads=2, OMP_PROC_BIND="false")

    def test_the_same_blas_and_a_cjson_with_hooks(self):
        self.in_each_mode("shared_libraries", "calls", OPENBLAS_NUM_THREADS=1)

    def test_the_other_string_abi_and_exceptions(self):
        # A libtorch that brings a newer C++ library needs it, and phasm's message says so.
        own = Path(os.environ["TESTED_LIBTORCH"]).joinpath("libc10.so").resolve()
        newer = own.with_name("libstdc++.so")
        preload = {"LD_PRELOAD": newer} if ENGINE == "torch" and newer.exists() else {}
        self.in_each_mode("old_strings", "calls", **preload)

    def test_libphasm_and_a_plugin_that_uses_it_are_opened_and_closed(self):
        self.in_each_mode("loader", f"reloads={sized(5, 50)}", rounds=0)


if __name__ == "__main__":
    unittest.main()
