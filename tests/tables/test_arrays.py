"""Importing .npy files that NumPy wrote."""

import unittest

import numpy as np
from samples import XYZ, TablesTest, variable

TABLE = np.arange(150_000.0).reshape(-1, 3)  # more than one chunk


class Npy(TablesTest):
    def test_any_field_order_byte_order_and_padding(self):
        fields = [("z", ">f4"), ("note", "U3"), ("Y", "i1"), ("when", "M8[ns]"), ("x", ">c16")]
        rows = np.array([(0.5, "abc", -3, 0, 7), (8, "d", 4, 0, -1)], np.dtype(fields, align=True))
        self.assertEqual(self.imported(XYZ, rows).tolist(), [(7, -3, 0.5), (-1, 4, 8)])
        self.assertIn('ignoring the columns "note", "when"', self.messages)

    def test_every_half_float(self):
        rows = np.zeros(1 << 16, [("x", "f2"), ("y", "?"), ("z", "u8")])
        rows["x"] = np.arange(1 << 16, dtype="u2").view("f2")
        np.testing.assert_array_equal(self.imported(XYZ, rows)["x"], rows["x"])

    def test_a_plain_array_in_either_order(self):
        for table in TABLE, np.asfortranarray(TABLE.astype(">i4")):
            rows = self.imported(XYZ, table, "--columns", "z,x,y")
            np.testing.assert_array_equal(rows.view("f8").reshape(-1, 3), TABLE[:, [1, 2, 0]])

    def test_a_plain_array_needs_the_right_columns(self):
        self.assertIn("--columns x,y,z", self.refused(XYZ, TABLE))
        self.assertIn(
            "3 columns, but --columns names 4", self.refused(XYZ, TABLE, "--columns=x,y,z,w")
        )
        for array in np.zeros(3), np.zeros((3, 3, 3)):
            self.assertIn("without two axes", self.refused(XYZ, array, "--columns=x,y,z"))

    def test_a_flat_field_fits_and_a_transposed_one_does_not(self):
        variables = [variable("m", shape=(2, 3)), XYZ[2]]
        flat = np.array([(range(6), 0)], [("m", "f8", 6), ("z", "f8")])
        self.assertEqual(self.imported(variables, flat)["m"].tolist(), [[[0, 1, 2], [3, 4, 5]]])
        transposed = flat.view([("m", "f8", (3, 2)), ("z", "f8")])
        self.assertIn("do not have the shape", self.refused(variables, transposed))

    def test_values_that_do_not_fit_are_refused(self):
        for kind, stored, value, cause in [
            ("int32", "f8", 0.5, "0.5 does not fit the type int32"),
            ("int64", "u8", 2**63, f"{2**63} does not fit"),
            ("float", "f8", 1e300, "1e+300 does not fit"),
            ("double", "c8", 1j, "it has an imaginary part"),
        ]:
            rows = np.array([(0, 0), (value, 0)], [("v", stored), ("z", "f8")])
            errors = self.refused([variable("v", kind), XYZ[2]], rows)
            self.assertIn(f'row index 1: column 1 ("v"): {cause}', errors)

    def test_text_and_objects_are_refused(self):
        rows = np.zeros(2, [("x", "S4"), ("y", "f8"), ("z", "f8")])
        self.assertIn('"x" does not hold rows of numbers', self.refused(XYZ, rows))
        self.assertIn("Python objects", self.refused(XYZ, TABLE[:2].astype(object)))

    def test_a_file_that_is_cut_short_is_refused(self):
        for array in TABLE[:4], TABLE[:4].view([(name, "f8") for name in "xyz"]).ravel():
            whole = self.write(array).read_bytes()
            for size in 7, 40, len(whole) - 1:
                self.assertIn("cut short", self.refused(XYZ, whole[:size]))


if __name__ == "__main__":
    unittest.main()
