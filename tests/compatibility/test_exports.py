"""libphasm exports what exports.map lists and the header declares, and each plugin one table."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from releases import RELEASES, ROOT

LIBRARY = Path(os.environ["TESTED_PROGRAM"])
OTHERWISE = {"sampler": {"pthread_create", "thrd_create"}, "torch": {"phasm_backend_entry"}}


def exports(library):
    words = ["nm", "--dynamic", "--defined-only", "--format=posix", library]
    symbols = [line.split() for line in subprocess.check_output(words, text=True).splitlines()]
    return {name for name, kind, *_ in symbols if kind != "A"}  # which is a version


def listed():
    blocks = re.findall(
        r"^(\S+) \{(.*?)\}", (ROOT / "src/runtime/exports.map").read_text(), re.M | re.S
    )
    return {
        f"{name}@@{version}" for version, body in blocks for name in re.findall(r"(\w+);", body)
    }


class Exports(unittest.TestCase):
    def test_the_library_exports_the_list(self):
        self.assertEqual(exports(LIBRARY), listed())

    def test_the_header_declares_the_list(self):
        header = (ROOT / "include/phasm/phasm.h").read_text()
        declared = set(re.findall(r"^PHASM_API [^(]*?(\w+)\(", header, re.M))
        self.assertEqual(declared, {symbol.split("@")[0] for symbol in listed()})

    def test_each_version_has_the_functions_of_its_release(self):
        for release in RELEASES:
            version = "PHASM_" + release.name.rsplit(".", 1)[0]
            recorded = re.findall(r"^FUNCTION\(\s*(\w+)", (release / "abi.c").read_text(), re.M)
            symbols = {symbol for symbol in listed() if symbol.endswith(version)}
            self.assertEqual(symbols, {f"{name}@@{version}" for name in recorded})

    def test_the_library_keeps_its_name(self):
        section = subprocess.check_output(["readelf", "--dynamic", LIBRARY], text=True)
        self.assertRegex(section, r"\(SONAME\).*\[libphasm\.so\.0\]")

    def test_a_plugin_exports_only_its_entry(self):
        plugins = {path.stem.split("_")[1]: path for path in LIBRARY.parent.glob("phasm/*.so")}
        self.assertIn("agent", plugins)
        for name, path in plugins.items():
            self.assertEqual(exports(path), OTHERWISE.get(name, {f"phasm_{name}_plugin"}))


if __name__ == "__main__":
    unittest.main()
