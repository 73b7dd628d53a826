"""HDF5 files, against h5py."""

import subprocess
import unittest

import h5py
import numpy as np
from samples import AWKWARD_NAMES, XYZ, TablesTest, every_type, random_rows, row_type, variable

ROWS = [(1, 3, 5), (2, 4, 6)]
COLUMNS = {"x": [1, 2], "y": [3.0, 4.0], "z": [[5], [6]]}


class Hdf5(TablesTest):
    def saved(self, datasets, **options):
        path = self.home / "made.dat"
        with h5py.File(path, "w", **options) as file:
            for name, data in datasets.items():
                file.create_dataset(name, data=data, compression="gzip" if np.ndim(data) else None)
        return path

    def test_every_type_has_its_dataset_and_comes_back(self):
        for seed, count in enumerate([1, 50, 4000]):
            random = np.random.default_rng(seed)
            variables = every_type(random)
            rows = random_rows(random, row_type(variables), count)
            self.check_round_trip(variables, rows, "--format", "hdf5")
            with h5py.File(self.home / "exported") as file:
                self.assertEqual(sorted(file), sorted(rows.dtype.names))
                for name, dataset in file.items():
                    expected = rows[name]
                    self.assertEqual(dataset.dtype, expected.dtype)
                    self.assertEqual(dataset.shape, expected.shape)
                    np.testing.assert_array_equal(dataset[()], expected)

    def test_awkward_names_come_back(self):
        variables = [variable(name, direction="inout") for name in AWKWARD_NAMES]
        rows = random_rows(np.random.default_rng(0), row_type(variables), 3)
        self.check_round_trip(variables, rows, "--format", "hdf5")

    def test_the_ending_chooses_the_format(self):
        self.phasm("export", "golden", "--rows=validation", "--output=rows.H5")
        (shard,) = self.folder.glob("validations/1/*")
        with h5py.File(self.home / "rows.H5") as file:
            for name in "samples", "phasm.model.total", "phasm.score":
                np.testing.assert_array_equal(file[name], np.load(shard)[name])

    def test_other_types_and_objects_after_a_user_block(self):
        datasets = {**COLUMNS, "y": np.array([3, 4], ">f2"), "dt": 0.1, "meta/a": [1], "s": [b"a"]}
        self.assertEqual(
            self.imported(XYZ, self.saved(datasets, userblock_size=1024)).tolist(), ROWS
        )
        self.assertIn('ignoring the columns "dt", "meta", "s"', self.messages)

    def test_a_group(self):
        path = self.saved({f"run/1/{name}": data for name, data in COLUMNS.items()})
        self.assertEqual(self.imported(XYZ, path, "--group", "run/1").tolist(), ROWS)
        self.assertIn("cannot list the group", self.refused(XYZ, path, "--group", "run/2"))

    def test_a_compound_table(self):
        table = np.array([(b"a", 3, [1, 2j])], [("s", "S1"), ("z", ">i2"), ("v", "c8", 2)])
        variables = [variable("v", "complex_double", shape=(2,)), XYZ[2]]
        rows = self.imported(variables, self.saved({"table": table}))
        self.assertEqual((rows["v"].tolist(), rows["z"].tolist()), ([[1, 2j]], [3]))

    def test_a_plain_table(self):
        path = self.saved({"data": ROWS})
        self.assertEqual(self.imported(XYZ, path, "--columns", "x,y,z").tolist(), ROWS)

    def test_faults_are_named(self):
        for change, cause in [
            ({"y": [1, 2, 3]}, '"x" has 2 rows, but "y" has 3'),
            ({"y": 1.0}, '"y" does not hold rows of numbers'),
            ({"y": np.ones((2, 2))}, 'the rows of "y" do not have the shape'),
        ]:
            self.assertIn(cause, self.refused(XYZ, self.saved(COLUMNS | change)))
        cut = self.saved(COLUMNS).read_bytes()[:-100]
        self.assertRegex(self.refused(XYZ, cut), r"\Aphasm: .*HDF5 cannot open it: .*\n\Z")

    def test_a_failed_write_keeps_the_earlier_file(self):
        path = self.write("earlier", "rows.h5")
        limited = ["sh", "-c", 'ulimit -f 16 && exec "$@"', "sh"]
        errors = self.refusal(1, "export", "golden", "--output", path, launcher=limited)
        self.assertIn("cannot write the HDF5 file", errors)
        self.assertEqual((path.read_text(), list(self.home.glob(".*"))), ("earlier", []))

    def test_the_command_does_not_link_it(self):
        linked = self.phasm(launcher=["ldd"], stderr=subprocess.STDOUT)[0]
        self.assertIn("libcjson", linked)
        self.assertNotIn("hdf5", linked)


if __name__ == "__main__":
    unittest.main()
