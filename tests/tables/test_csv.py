"""CSV as people save it is read like a clean file, or refused with its line and the cause."""

import gzip
import io
import json
import signal
import subprocess
import time
import unittest

import numpy as np
from samples import XYZ, TablesTest, variable

CLEAN = "x,y,z\n1.5,-2,1000\n0.25,4,1e100\n"
ROWS = [(1.5, -2, 1000), (0.25, 4, 1e100)]
HEADER, BODY = CLEAN[:6], CLEAN[6:]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
RAGGED = [variable("n", "int32"), XYZ[2], variable("v", "int32", "out", (3,), "n")]


def saved_by_numpy(**options):
    text = io.StringIO()
    np.savetxt(text, ROWS, **options)
    return text.getvalue()


SAME_AS_CLEAN = {
    "semicolons and decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "runs of spaces": "   x   y \t z  \n 1.5  -2   1000\n .25  +4.  1e100 \n",
    "byte order mark": "\ufeff" + CLEAN,
    "UTF-16 from Excel": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "CRLF": CLEAN.replace("\n", "\r\n") + "\x1a",
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", '\n\n,,\n \n"","",""\n'),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "titles": 'Run 7, 5" pipe\n2024\n\n' + CLEAN,
    "a title with every name": "z against y and x\n" + CLEAN,
    "comments": '# z y x and more\n% "a\n' + HEADER + "# y x z\n#9,9,9\n" + BODY + "// end",
    "savetxt": saved_by_numpy(header="Results\nx y z", footer="done"),
    "savetxt with another delimiter": saved_by_numpy(header="x y z", delimiter=", "),
    "a separator line": "sep=;\n" + GERMAN,
    "quotes": '"x","y","z"\n"1,5" , "-2","1000"\n"0,25","4","1e100"\n',
    "Fortran": "x y z\n0.15D+01 -2.0d0 1.0D+03\n2.5Q-1 4 1.0+100\n",
    "typography": CLEAN.replace("-", "\u2212").replace(",", "\xa0,"),
    "a Markdown fence": f"```csv\n{CLEAN}```\n",
    "no last newline": CLEAN.rstrip(),
    "other order and case": " Z , X , Y\n1000,1.5,-2\n1e100,0.25,4\n",
    "an index and notes": ',x,note,y,z\n#0,1.5,"a, ""b""\nc",-2,1000\n1,0.25,,4,1e100\n',
    "joined files": "x,y,z\n1.5,-2,1000\n\ufeffx,y,z\n0.25,4,1e100\n",
}

REFUSED = {
    "": "it has no rows",
    HEADER: "it has no rows",
    BODY: "line 1, no line names the columns",
    "x,why,z\n1,2,3\n": 'line 1: there is no column for "y"; --map FROM=TO can rename any of "why"',
    "x,y,z,x\n1,2,3,4\n": '"x" and "x" hold the same variable',
    "x,y,z\r\n\r\n1,two,3\r\n": 'line 3: column 2 ("y"): "two" is not a number',
    CLEAN + "1,,3\n": 'line 4: column 2 ("y"): it is empty',
    CLEAN + "#N/A,2,3\n": 'line 4: column 1 ("x"): "#N/A" is not a number',
    CLEAN + "#REF!,#REF!,#REF!\n": 'line 4: column 1 ("x"): "#REF!" is not a number',
    CLEAN + "1,2024-100,3\n": '"2024-100" is not a number',
    "# x y z\n1 2 3\n# z y x\n3 2 1\n": "line 3: it starts a table with another header",
    CLEAN + "1,2": "line 4: it has 2 values for 3 columns",
    CLEAN + "1,234.5,2,3\n": "line 4: it has 4 values for 3 columns; a decimal comma or a thou",
    "x,y,z,note\n1,2,3,\n1,234,2,3,\n": "line 3: it has 4 separators, but the first row has 3",
    HEADER + '"1,234.5",2,3\n': 'line 2: column 1 ("x"): "1,234.5" seems to have thousands',
    HEADER + '1,2,3\n"1,234",2,3\n': 'line 3: "1,234" may have a decimal mark or a thousands',
    "x;y;z\n1.234;2;3\n": 'line 2: "1.234" may have a decimal mark or a thousands',
    "x;y;z\n1.234;2;3\n1,5;2;3\n": '"1.234" on line 2 has a point, but "1,5" on line 3 a comma',
    CLEAN + '"1,2,3\n4,5,6\n': "line 4: it opens a quote that is not closed",
    CLEAN + "1" * 1101 + ",2,3\n": "over 1100 characters",
    CLEAN + "1" * (1 << 21): "line 4: it is over the limit of",
    "title\n" * 2000 + CLEAN: "up to line 1001, no line names the columns",
    CLEAN + "\0\0\0": "line 4: this is not text",
    gzip.compress(CLEAN.encode()): "gzip; unpack it first",
}


class Dialects(TablesTest):
    def test_each_reads_like_the_clean_file(self):
        for name, text in SAME_AS_CLEAN.items():
            with self.subTest(name):
                self.assertEqual(self.imported(XYZ, text).tolist(), ROWS)

    def test_each_fault_is_named(self):
        for text, cause in REFUSED.items():
            with self.subTest(cause):
                self.assertIn(cause, self.refused(XYZ, text))

    def test_the_decimal_option_settles_thousands(self):
        rows = self.imported(XYZ, "x;y;z\n1.234;1.234.567,5;1 000\n", "--decimal", "comma")
        self.assertEqual(rows.tolist(), [(1234, 1234567.5, 1000)])
        rows = self.imported(XYZ, "x;y;z\n1.234;1,234,567.5;1\n", "--decimal", "point")
        self.assertEqual(rows.tolist(), [(1.234, 1234567.5, 1)])
        errors = self.refused(XYZ, CLEAN, "--decimal", "comma")
        self.assertIn('"1.5" is not a number with a decimal comma', errors)

    def test_a_later_number_settles_the_mark(self):
        rows = self.imported(XYZ, "x;y;z\n1.234;2;3\n0.125;2;3\n")
        self.assertEqual(rows["x"].tolist(), [1.234, 0.125])

    def test_a_file_without_a_header_takes_columns(self):
        variables = [variable("v", shape=(2,)), XYZ[2]]
        rows = self.imported(variables, "Run 7\n3 9 1 2\n", "--columns", "z,time,v")
        self.assertEqual((rows["v"].tolist(), rows["z"].tolist()), ([[1, 2]], [3]))
        errors = self.refused(XYZ, "1,2\n1,2,3\n", "--columns", "x,y,z")
        self.assertIn("line 1: expected a row of the 3 values", errors)


class Names(TablesTest):
    def test_three_ways_to_index(self):
        variables = [variable("m", shape=(2, 3)), XYZ[2]]
        text = 'm[1,2],m[1][1],"m[1, 0]",m[2],m[0][1],m[0],z\n5,4,3,2,1,0,9\n'
        self.assertEqual(self.imported(variables, text)["m"].tolist(), [[[0, 1, 2], [3, 4, 5]]])

    def test_counting_from_one_is_refused(self):
        errors = self.refused([variable("v", shape=(2,)), XYZ[2]], "v[1],v[2],z\n1,2,3\n")
        self.assertIn('no column for "v[0]"', errors)

    def test_an_exact_name_wins_and_the_other_is_reported(self):
        self.assertEqual(self.imported(XYZ, "X,x,y,z\n9,1,2,3\n").tolist(), [(1, 2, 3)])
        self.assertIn('ignoring the column "X"', self.messages)

    def test_a_name_that_fits_two_variables_is_refused(self):
        errors = self.refused([variable("ab"), variable("AB"), XYZ[2]], "Ab,aB,z\n1,2,3\n")
        self.assertIn('the column "Ab" could be', errors)

    def test_maps_swap_columns_and_rename_arrays(self):
        variables = [*XYZ, variable("=v", shape=(2,))]
        maps = ["--map", "x=y", "--map=y=x", "--map", "w==v"]
        rows = self.imported(variables, "x,y,z,w[0],w[1]\n1,2,3,4,5\n", *maps)
        self.assertEqual(np.frombuffer(rows).tolist(), [2, 1, 4, 5, 3])
        self.assertIn("--map q=x", self.refused(XYZ, CLEAN, "--map", "q=x"))

    def test_case_is_ignored_beyond_ascii(self):
        rows = self.imported([variable("θ"), variable("é"), XYZ[2]], "É,Θ,z\n1,2,3\n")
        self.assertEqual(rows.tolist(), [(2, 1, 3)])

    def test_a_name_in_latin_1(self):
        rows = self.imported([variable("µ"), XYZ[2]], "µ;z\n1;2\n".encode("latin-1"))
        self.assertEqual(rows.tolist(), [(1, 2)])


class Values(TablesTest):
    def test_values_that_fit(self):
        for kind, text, value in [
            ("int8", "-1.280e+02", -128),
            ("uint64", "18446744073709551615", 2**64 - 1),
            ("int64", "9007199254740993.0", 2**53 + 1),
            ("bool", ".TRUE.", True),
            ("double", "-Infinity", -np.inf),
            ("double", "0x1.8p1", 3),
            ("float", "1.00000005960464477539062500001", 1 + 2**-23),
            ("complex_double", "(1e+00-2.5e-01j)", 1 - 0.25j),
            ("complex_double", "(1.5, 2)", 1.5 + 2j),
            ("complex_float", "-3i", -3j),
        ]:
            with self.subTest(text):
                rows = self.imported([variable("v", kind), XYZ[2]], f'v,z\n"{text}",0\n')
                self.assertEqual(rows["v"].tolist(), [value])

    def test_values_that_do_not(self):
        for kind, texts in {
            "int8": ["128", "-129", "1.5", "nan", "1e-5000"],
            "uint8": ["-1"],
            "int64": ["9223372036854775808", "1.00000000000000000000000001"],
            "uint64": ["18446744073709551616"],
            "bool": ["2"],
            "float": ["1e39"],
            "double": ["1e309", "0x1p9999"],
        }.items():
            for text in texts:
                with self.subTest(kind=kind, text=text):
                    errors = self.refused([variable("v", kind), XYZ[2]], f"z,v\n0,{text}\n")
                    self.assertIn(f'line 2: column 2 ("v"): {text} does not fit the type', errors)

    def test_absent_elements_become_zero(self):
        rows = self.imported(RAGGED, "n,z,v[0],v[1],v[2]\n1,0,5,,\n2,0,6,7,8\n0,0\n1,0,9,nan,-\n")
        self.assertEqual(rows["v"].tolist(), [[5, 0, 0], [6, 7, 0], [0, 0, 0], [9, 0, 0]])
        self.assertIn("ignoring 1 value past a length", self.messages)

    def test_present_elements_and_lengths_are_checked(self):
        for row, cause in [
            ("2,0,5,,", 'column 4 ("v[1]"): it is empty'),
            ("4,0,1,2,3", 'the length "n" is 4, but must be from 0 to 3'),
            ("-1,0,,,", 'the length "n" is -1'),
        ]:
            self.assertIn(f"line 2: {cause}", self.refused(RAGGED, f"n,z,v[0],v[1],v[2]\n{row}\n"))

    def test_an_inactive_case_may_be_empty_and_have_any_length(self):
        self.bind([variable("tag", "int32"), *RAGGED])
        path = self.folder / "binding.json"
        binding = json.loads(path.read_text())
        local = binding["callsite"][3]
        case = {"optic": "case", "tag": "tag", "value": 1, "children": local["children"]}
        local["children"] = [case]
        path.write_text(json.dumps(binding))
        text = "tag,n,z,v[0],v[1],v[2]\n0,99,0,,,\n1,1,0,7,,\n"
        self.phasm("import", self.name, self.write(text))
        self.assertEqual(self.stored()["v"].tolist(), [[0, 0, 0], [7, 0, 0]])


class Folder(TablesTest):
    def test_one_bad_file_keeps_out_the_good_one(self):
        bad = self.write(CLEAN + "oops\n", "bad.csv")
        self.assertIn("bad.csv: line 4", self.refused(XYZ, CLEAN, bad))

    def test_the_same_rows_are_added_once(self):
        self.imported(XYZ, CLEAN)
        output, _ = self.phasm("import", self.name, self.write(GERMAN), "--json")
        (result,) = json.loads(output)["files"]
        self.assertEqual((result["rows"], result["added"], len(self.stored())), (2, 0, 2))

    def test_files_keep_their_order(self):
        self.bind(XYZ)
        lines = [f"{i},0,0\n" for i in range(12)]
        self.phasm("import", self.name, *(self.write(HEADER + s, s.strip()) for s in lines))
        self.assertEqual(self.phasm("export", self.name)[0], HEADER + "".join(lines))

    def test_a_binding_is_needed_and_never_replaced(self):
        self.bind(XYZ)
        binding = ["--binding", self.folder / "binding.json"]
        self.assertIn("give --binding FILE", self.refusal(1, "import", "new", self.write(CLEAN)))
        self.assertIn("describes other rows", self.refusal(1, "import", "golden", "rows", *binding))
        self.assertIn("cannot open", self.refusal(1, "import", "new", "missing", *binding))
        self.assertFalse((self.data / "new").exists())

    def test_a_signal_leaves_no_part_of_a_piped_file(self):
        self.bind(XYZ)
        process = self.start("import", self.name, "/dev/stdin", stdin=subprocess.PIPE)
        process.stdin.write(CLEAN)
        process.stdin.flush()
        while not list(self.folder.glob("captures/*")):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        process.terminate()
        process.communicate()
        left = list(self.folder.glob("captures/*"))
        self.assertEqual((process.returncode, left), (-signal.SIGTERM, []))


if __name__ == "__main__":
    unittest.main()
