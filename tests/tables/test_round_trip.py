"""What is exported as text is imported again bit for bit."""

import unittest

import numpy as np
from samples import AWKWARD_NAMES, XYZ, TablesTest, every_type, random_rows, row_type, variable


class RoundTrip(TablesTest):
    def test_every_type_shape_and_direction(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                random = np.random.default_rng(seed)
                variables = every_type(random)
                rows = random_rows(random, row_type(variables), 150)
                self.check_round_trip(variables, rows, "--format", ("csv", "published")[seed % 2])

    def test_awkward_names_in_any_place(self):
        random = np.random.default_rng(1)
        for first in range(len(AWKWARD_NAMES)):
            names = AWKWARD_NAMES[first:] + AWKWARD_NAMES[:first]
            variables = [variable(name, direction="inout") for name in names]
            variables.append(variable("v", shape=(2,)))
            with self.subTest(first=names[0]):
                rows = random_rows(random, row_type(variables), 2)
                self.check_round_trip(variables, rows, "--format", ("csv", "published")[first % 2])

    def test_aliasing_codes(self):
        dtype = np.dtype([*row_type(XYZ).descr, ("phasm.aliasing", "u4")])
        self.check_round_trip(XYZ, np.array([(1, 2, 3, 0), (4, 5, 6, 77)], dtype))

    def test_captures_with_lengths(self):
        self.folder = self.data / "golden"
        captured = self.stored()
        self.phasm("export", "golden", "--output", "golden.csv")
        self.phasm("import", "copy", "golden.csv", "--binding", self.folder / "binding.json")
        self.folder = self.data / "copy"
        self.assertEqual(self.stored().tobytes(), captured.tobytes())
        self.assertIn("400", self.phasm("info", "copy")[0])


if __name__ == "__main__":
    unittest.main()
