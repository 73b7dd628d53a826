"""The known answers of the corpus, read from the comment above each function.

A comment holds clauses, apart by `;` or a new line. Each is a key and words:

    in, out, both, constant, scratch, cache   paths with that role
    maybe      paths that are neither missed if absent nor wrong if reported
    impure     kinds of impurity
    unknown    kinds of what the source alone cannot settle
    chain      the functions that lead to the impurity
    shape      PATH=AXIS,AXIS, each a number or the path of a length
    optional   paths behind a pointer that may be null
    case       PATH=VALUE of the tag that selects it
"""

import re
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
DRIVER = CORPUS / "driver.c"
SOURCES = sorted(set(CORPUS.glob("*.c")) - {DRIVER})

ROLES = {
    "in": "input",
    "out": "output",
    "both": "both",
    "constant": "constant",
    "scratch": "scratch",
    "cache": "cache",
}
KEYS = {*ROLES, "maybe", "impure", "unknown", "chain", "shape", "optional", "case"}
ANSWERED = re.compile(r"^/\* (in: .*?) \*/\n[^(\n]*?(\w+)\(", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Answer:
    name: str
    file: Path
    clauses: dict[str, list[str]]

    def __getitem__(self, key: str) -> list[str]:
        return self.clauses.get(key, [])

    def pairs(self, key: str) -> dict[str, str]:
        return dict(word.split("=") for word in self[key])

    @property
    def roles(self) -> dict[str, str]:
        """Each path's role, as JSON spells it."""
        return {path: role for key, role in ROLES.items() for path in self[key]}

    @property
    def inputs(self) -> set[str]:
        return {*self["in"], *self["both"]}

    @property
    def outputs(self) -> set[str]:
        return {*self["out"], *self["both"]}


def read_answers(files: list[Path]) -> dict[str, Answer]:
    answers = {}
    for file in files:
        for comment, name in ANSWERED.findall(file.read_text()):
            clauses = {}
            for clause in re.split(r";|\n \*", comment):
                key, words = clause.strip().split(":", 1)
                if key not in KEYS:
                    raise ValueError(f"{file}: {name}: no such key as {key}")
                clauses[key] = words.split()
            answers[name] = Answer(name, file, clauses)
    return answers


ANSWERS = read_answers(SOURCES)
