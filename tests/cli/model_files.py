"""Model files that differ from the golden one, with a valid checksum."""

import io
import json
import struct
import zipfile
import zlib

from harness import GOLDEN

MODEL = (GOLDEN / "models/1.safetensors").read_bytes()
(HEADER_BYTES,) = struct.unpack_from("<Q", MODEL)
REPORT = json.loads(json.loads(MODEL[8 : 8 + HEADER_BYTES])["__metadata__"]["report"])
INPUT_VALUES, OUTPUT_VALUES = 11, 3


def edited(tensors=(), **metadata):
    header = json.loads(MODEL[8 : 8 + HEADER_BYTES])
    header["__metadata__"].update(metadata, crc32="00000000")
    data = MODEL[8 + HEADER_BYTES :]
    for name, kind, shape, content in tensors:
        place = [len(data), len(data) + len(content)]
        header[name] = {"dtype": kind, "shape": shape, "data_offsets": place}
        data += content
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    blank = struct.pack("<Q", len(text)) + text + data
    return blank.replace(b'"crc32":"00000000"', b'"crc32":"%08x"' % zlib.crc32(blank), 1)


def trained(**training):
    return edited(report=json.dumps({**REPORT, "training": {**REPORT["training"], **training}}))


def with_code(**training):
    """Its module looks like TorchScript, but fails if anything tries to load it."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name in ("data.pkl", "constants.pkl", "code/__torch__.py", "version"):
            file.writestr(zipfile.ZipInfo(f"net/{name}"), "3")
    tensors = [
        ("module.test.inputs", "F64", [8, INPUT_VALUES], bytes(64 * INPUT_VALUES)),
        ("module.test.outputs", "F64", [8, OUTPUT_VALUES], bytes(64 * OUTPUT_VALUES)),
        ("module.file", "U8", [archive.tell()], archive.getvalue()),
    ]
    return edited(
        tensors,
        needs="dense guard module",
        origin="0123456789abcdef",
        origin_name="net.pt",
        convention="flat batched",
        uncertainty_scale="1",
        report=json.dumps({**REPORT, "training": training}),
    )


def store(folder, version, content):
    (folder / f"models/{version}.safetensors").write_bytes(content)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
