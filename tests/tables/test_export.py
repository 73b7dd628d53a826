"""Exported CSV, against Python's csv module and the shards as NumPy reads them."""

import csv
import io
import re
import shutil
import unittest

import numpy as np
from samples import AWKWARD_NAMES, XYZ, TablesTest, row_type, variable


class Export(TablesTest):
    def exported(self, *words):
        return list(csv.DictReader(io.StringIO(self.phasm("export", *words)[0])))

    def test_each_set_of_rows_has_the_values_of_its_shard(self):
        folders = {"captures": "captures", "validation": "validations/1", "held-out": "held-out/1"}
        for rows, folder in folders.items():
            (path,) = (self.folder / folder).iterdir()
            shard = np.load(path)
            lines = self.exported("golden", "--rows", rows)
            for name in set(shard.dtype.names) - {"samples", "phasm.aliasing"}:
                values = np.array([line[name] for line in lines], shard.dtype[name])
                self.assertEqual(values.tobytes(), shard[name].tobytes())
            for line, row in zip(lines, shard, strict=True):
                texts = [line[f"samples[{i}]"] for i in range(3)]
                present = row["samples"][: row["count"]].tolist()
                self.assertEqual([float(text) for text in texts if text], present)

    def test_names_order_and_digits(self):
        variables = [XYZ[2], variable("y", "float", "inout", (2,)), variable("c", "complex_double")]
        row = np.array([([0.1, np.inf], 1 - 2j, 1 / 3, [np.nan, -0.0])], row_type(variables))
        self.imported(variables, row)
        self.assertEqual(
            self.phasm("export", self.name)[0],
            "y[0],y[1],c.re,c.im,z,y.out[0],y.out[1]\n0.1,inf,1,-2,0.3333333333333333,nan,-0\n",
        )

    def test_no_name_is_a_formula_whatever_the_separator(self):
        variables = [variable(name, direction="inout") for name in AWKWARD_NAMES]
        self.imported(variables, np.zeros(1, row_type(variables)))
        for dialect in "csv", "published":
            header = self.phasm("export", self.name, "--format", dialect)[0].splitlines()[0]
            self.assertEqual(
                [c for c in re.split("[,;]", header) if re.match('[ "]*[-=+@]', c)], []
            )
        names = list(self.exported(self.name)[0])
        self.assertEqual(names[:7], ["'=1+1", "'+x", "'-x", "'@x", "<script>", 'say "hi"', "a,b"])

    def test_a_file_is_replaced_whole_or_not_at_all(self):
        path = self.write("earlier", "rows.csv")
        path.chmod(0o640)
        (self.home / "link.csv").symlink_to(path)
        limited = ["sh", "-c", 'ulimit -f 4 && exec "$@"', "sh"]
        errors = self.refusal(1, "export", "golden", "--output=link.csv", launcher=limited)
        self.assertIn("File too large", errors)
        self.assertEqual((path.read_text(), list(self.home.glob(".*"))), ("earlier", []))
        self.phasm("export", "golden", "--output=link.csv")
        self.assertEqual(path.read_text("utf-8"), self.phasm("export", "golden")[0])
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_damaged_shards_are_named_and_the_rest_is_written(self):
        (shard,) = (self.folder / "captures").iterdir()
        shard.write_bytes(shard.read_bytes()[:-1])
        shard.with_name("x" + shard.name).write_text("foreign")
        output, errors = self.phasm("export", "golden")
        self.assertEqual(len(output.splitlines()), 1 + 399)
        self.assertRegex(errors, "cut short after 399 rows\n.*passing over")

    def test_a_version_chooses_the_model(self):
        shutil.copy(self.folder / "models/1.safetensors", self.folder / "models/2.safetensors")
        self.assertIn("no held-out rows", self.refusal(1, "export", "golden", "--rows=held-out"))
        self.assertTrue(self.exported("golden", "--rows=held-out", "--version=1"))

    def test_wrong_usage(self):
        for words, cure in [
            ([], "name the surrogate"),
            (["golden", "--format=hdf5"], "needs --output"),
            (["golden", "--output=rows.xlsx"], "give --format"),
            (["golden", "--version=1"], "needs --rows"),
            (["golden", "--version=0", "--torchscript"], "0 goes with --rows validation"),
            (["golden", "--torchscript", "--rows=held-out"], "holds the model"),
            (["golden", "--torchscript", "--output=-"], "needs --output"),
        ]:
            self.assertIn(cure, self.refusal(2, "export", *words))

    def test_without_the_plugin_hdf5_names_its_package(self):
        (self.home / "bin").mkdir()
        alone = ["sh", "-c", 'cp "$1" bin/phasm && shift && exec bin/phasm "$@"', "sh"]
        errors = self.refusal(1, "export", "golden", "--output=rows.h5", launcher=alone)
        self.assertIn("install libhdf5-dev", errors)


if __name__ == "__main__":
    unittest.main()
