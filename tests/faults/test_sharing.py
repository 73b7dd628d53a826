"""Many processes that start at the same moment on one folder, which does not exist yet."""

import os
import unittest

from harness import FaultTest, finish, size

PROCESSES = 64


class Sharing(FaultTest):
    def race(self, modes, **options):
        gate, opener = os.pipe()
        hosts = [
            self.start_host(mode, process={"stdin": gate}, gated=1, writer=writer, **options)
            for writer, mode in enumerate(modes)
        ]
        os.close(gate)
        os.close(opener)
        return hosts

    def finish_quietly(self, hosts):
        runs = [finish(host) for host in hosts]
        self.assertEqual({(run.status, run.log) for run in runs}, {(0, "")})
        self.assertEqual(self.leftovers(), [])
        self.assertFalse((self.folder / "set-aside").exists())
        return runs

    def test_every_row_of_every_process_arrives_once(self):
        for _ in range(size(1, 10)):
            self.prepare_for("capture")
            self.finish_quietly(self.race(["capture"] * PROCESSES, rounds=3, flush=1))
            self.assert_all_opens()
            self.assertEqual(self.kept(), dict.fromkeys(range(PROCESSES), 1500))

    def test_modes_mix_while_versions_come_and_are_chosen(self):
        self.store_model()
        modes = ["capture", "validate", "summary", "infer"] * (PROCESSES // 4)
        hosts = self.race(modes, rounds=3, nap=10000)
        for version in range(1, 4):
            self.store_model()
            self.phasm("use", "plane", version)
        for mode, run in zip(modes, self.finish_quietly(hosts), strict=True):
            self.assertEqual(run.answered > 1400, mode == "infer")
        self.assert_all_opens()
        self.assertEqual(self.kept(), {i: 1500 for i in range(PROCESSES) if i % 4 < 2})

    def test_each_run_in_train_mode_stores_a_version_of_its_own(self):
        count = size(2, PROCESSES)
        self.finish_quietly(self.race(["train"] * count, calls=1500))
        info = self.assert_all_opens()
        self.assertEqual([entry["state"] for entry in info["history"]], ["promise_kept"] * count)
        self.assertEqual(self.kept(), dict.fromkeys(range(count), 1500))
        self.assertGreater(self.host("infer").answered, 400)


if __name__ == "__main__":
    unittest.main()
