"""phasm roofline saves a file that reads back, and a typed file is read or refused by name."""

import json
import unittest

from predicting import DATA_SHEET, PHASM, PredictTest


class Machine(PredictTest):
    def test_a_measured_machine_reads_back(self):
        machine = self.figures("roofline", "--seconds", 0.1, "--cores", 2, "--device", "cpu")
        self.assertEqual(self.figures("roofline", "--show", self.data / "machine.json"), machine)
        self.assertNotIn("gpu", machine)
        # No processor does more in a cycle, so a loop that the compiler has removed would show.
        self.assertLess(machine["float_gflops"]["one_core"], 10 * 128)
        self.assertLess(machine["caches"][0]["gb_per_second"]["one_core"], 10 * 256)
        for times in machine["engine"]["single_nanoseconds"]:
            self.assertGreater(times[-1], 10 * times[0])  # it has 500 times the weights or more

    def test_a_data_sheet_is_completed(self):
        sheet = DATA_SHEET | {"cores": 10, "float_gflops": {"all_cores": 800}}
        sheet["memory_gb_per_second"] = {"one_core": 12}
        text = "\ufeff" + json.dumps(sheet, indent=1).replace("\n", "\r\n").replace("ghz", "GHz")
        machine = self.figures("roofline", "--show", self.save("sheet.json", text))
        self.assertEqual(machine["float_gflops"], {"one_core": 80, "all_cores": 800})
        self.assertEqual(machine["double_gflops"], {"one_core": 40, "all_cores": 400})
        self.assertEqual(machine["memory_gb_per_second"], {"one_core": 12, "all_cores": 120})
        self.assertEqual(machine["ghz"], sheet["ghz"])
        self.assertEqual(machine["gpu"]["launch_microseconds"], 5)
        self.assertRegex(
            self.run_program(PHASM, "roofline", "--show", "sheet.json").stdout,
            r"peak, float +80\.0 GFLOP/s +800\.0 GFLOP/s",
        )

    def test_a_faulty_figure_is_named(self):
        cache = DATA_SHEET["caches"][0]
        for change, message in [
            ({"ghz": 3e9}, "ghz: is 3e+09; give it in GHz"),
            ({"ghz": None}, "ghz: is missing"),
            ({"ghz": "nan"}, "ghz: is nan"),
            ({"cores": 0}, "cores: must be from 1"),
            ({"vector_bits": 8}, "must be 512 for AVX-512"),
            ({"float_gflops": 50}, "float_gflops: must say what it is for"),
            ({"float_gflops": {"one_core": -1}}, "float_gflops.one_core: is -1"),
            ({"float_gflops": {"one_core": 9, "all_cores": 8}}, "is less for all cores"),
            ({"caches": [cache, cache]}, "caches[1]: is no larger"),
            ({"caches": [cache | {"kib": 2**i} for i in range(5)]}, "more than 4 levels"),
            ({"gpu": {"float_gflops": 1000}}, "gpu.gb_per_second: is missing"),
            ({"engine": {"kernel": "avx2"}}, "engine.value_nanoseconds: is missing"),
            ({"name": "a\nb"}, "name: must be printable"),
            ({"bandwidth": 1}, "bandwidth"),
            ({"version": 2}, "version"),
        ]:
            with self.subTest(change):
                line = self.refusal("roofline", "--show", self.save("m.json", DATA_SHEET | change))
                self.assertIn("m.json", line)
                self.assertIn(message, line)

    def test_a_file_that_is_none_is_refused(self):
        self.assertIn("run `phasm roofline`", self.refusal("roofline", "--show", "absent.json"))
        self.assertIn(str(self.home), self.refusal("roofline", "--show", self.home))
        for text in ("", "[]", json.dumps(DATA_SHEET)[:-9], " " * (1 << 21)):
            self.assertIn("m.json", self.refusal("roofline", "--show", self.save("m.json", text)))

    def test_a_gpu_that_is_not_there_saves_nothing(self):
        self.assertIn("cannot measure cuda:99", self.refusal("roofline", "--device", "cuda:99"))
        self.assertFalse(self.data.exists())


if __name__ == "__main__":
    unittest.main()
