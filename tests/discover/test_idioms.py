"""phasm discover gives exactly the known answers for the harder idioms of C and C++."""

import json
import tempfile
import unittest
from pathlib import Path

from answers import read_answers
from building import PHASM, cc, each, run

FOLDER = Path(__file__).resolve().parent / "idioms"
ANSWERS = read_answers(sorted(FOLDER.glob("*.c*")))


def paths(description, key):
    return {entry["path"] for entry in description[key]}


def kinds(description, key):
    return {remark["kind"] for remark in description[key]}


class Idioms(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.found = dict(zip(ANSWERS, each(cls.discover, ANSWERS.values()), strict=True))

    @classmethod
    def discover(cls, answer):
        is_wrapped = answer.file.name == "loops.c" and not answer["unknown"]
        emit = ["--emit-c", f"{answer.name}.c"] if is_wrapped else []
        done = run(
            cls.folder, PHASM, "discover", answer.name, answer.file, "--json", *emit, status=None
        )
        assert done.returncode in (0, 1) and done.stdout, f"{answer.name}: {done.stderr}"
        return json.loads(done.stdout)

    def check_each(self, found, expected):
        pairs = {n: (found(self.found[n], a), expected(a)) for n, a in ANSWERS.items()}
        wrong = [f"{n}: {one}, not {other}" for n, (one, other) in pairs.items() if one != other]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_roles(self):
        def roles(description, answer):
            found = [paths(description, key) for key in ["inputs", "outputs", "caches"]]
            # Where a part is not understood, more may be listed than is sure.
            return [found[0] & answer.inputs if answer["unknown"] else found[0], *found[1:]]

        self.check_each(roles, lambda a: [a.inputs, a.outputs, set(a["cache"])])

    def test_remarks(self):
        self.check_each(
            lambda d, a: (kinds(d, "impurities"), kinds(d, "not_understood") - self.follows(a)),
            lambda a: (set(a["impure"]), set(a["unknown"]) - self.follows(a)),
        )

    @staticmethod
    def follows(answer):
        """What may come along with another remark, or with state that no wrapper can name."""
        is_hidden = "::" in "".join(answer["both"])
        return {"unbindable"} if is_hidden or set(answer["unknown"]) - {"unbindable"} else set()

    def test_shapes_and_tags(self):
        def shapes(description, answer):
            places = {
                entry["path"]: entry for entry in description["inputs"] + description["outputs"]
            }
            shown = {
                p: ",".join(map(str, places[p]["shape"]))
                for p in places.keys() & answer.pairs("shape")
            }
            tags = {
                p: str(s["tag_value"]) for p in places for s in places[p]["steps"] if "tag" in s
            }
            return shown, tags

        self.check_each(shapes, lambda a: (a.pairs("shape"), a.pairs("case")))

    def test_a_clamped_length_is_the_most_that_is_read(self):
        (array,) = [entry for entry in self.found["clamped"]["inputs"] if entry["path"] == "x[]"]
        self.assertEqual(array["steps"][-1]["count"], 20)

    def test_wrappers_of_varying_shapes_compile(self):
        names = [n for n, a in ANSWERS.items() if a.file.name == "loops.c" and not a["unknown"]]
        cc(self.folder, "-Wall", "-Werror", "-fsyntax-only", *[f"{name}.c" for name in names])


if __name__ == "__main__":
    unittest.main()
