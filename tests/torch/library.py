"""Calls libphasm as a C program would."""

import ctypes
import os
import struct
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p

import torch
from surrogates import column_names, has

CODES = {
    "bool": "?",
    "uint8": "B",
    "int32": "i",
    "float": "f",
    "double": "d",
    "complex_double": "d",
}
TYPES = {torch.float32: 10, torch.float64: 11}
INFER = 3
FALLBACKS = range(16, 30)
BOUNDS, RANGE, INPUT_NOT_FINITE, CATEGORY, UNCERTAIN = 18, 19, 20, 25, 28
UNTOUCHED = -77.0


class DeviceRows(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("type", c_int),
        ("inputs", c_void_p),
        ("input_width", c_size_t),
        ("outputs", c_void_p),
        ("output_width", c_size_t),
        ("refusals", c_void_p),
        ("reserved", c_void_p * 8),
    )


library = ctypes.CDLL(os.environ["TESTED_LIBRARY"])
for name, result, *arguments in [
    ("configure", c_int, c_char_p, c_char_p),
    ("builder_load", c_void_p, c_char_p),
    ("set_torch_model", None, c_void_p, c_char_p, c_char_p),
    ("finish", c_void_p, c_void_p),
    ("free", None, c_void_p),
    ("set_mode", c_int, c_void_p, c_int),
    ("call_begin", c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p),
    ("call_on_device", c_size_t, c_void_p, POINTER(DeviceRows)),
    ("last_score", c_double, c_void_p),
    ("count", c_size_t, c_void_p, c_int),
]:
    function = getattr(library, "phasm_" + name)
    function.restype, function.argtypes = result, arguments


class Program:
    """A context in which the surrogate is in infer mode, without audits."""

    def __init__(self, surrogate, device="cpu"):
        self.surrogate = surrogate
        self.device = device
        settings = {
            "DIR": surrogate.home / "phasm-data",
            "AUDIT": 0,
            "DEVICE": device,
            "LOG": "error",
        }
        for key, value in settings.items():
            assert library.phasm_configure(f"PHASM_{key}".encode(), str(value).encode()) == 0
        self.handle = library.phasm_finish(library.phasm_builder_load(bytes(surrogate.binding)))
        assert library.phasm_set_mode(self.handle, INFER) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        library.phasm_free(self.handle)

    def counts(self):
        return [library.phasm_count(self.handle, reason) for reason in FALLBACKS]

    def call_once(self, row):
        buffers, forms = [], []
        for one in self.surrogate.variables:
            count = len(column_names(one, "in") or column_names(one, "out"))
            forms.append(struct.Struct(f"{count}{CODES[one['type']]}"))
            buffers.append(ctypes.create_string_buffer(forms[-1].size))
            if has(one, "in"):
                convert = float if CODES[one["type"]] in "fd" else int
                forms[-1].pack_into(buffers[-1], 0, *map(convert, row[:count]))
                row = row[count:]
        pointers = (c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
        before = self.counts()
        library.phasm_call_begin((c_void_p * 8)(), self.handle, pointers, len(buffers), None)
        reason = sum(r * (a - b) for r, a, b in zip(FALLBACKS, self.counts(), before, strict=True))
        outputs = [
            number
            for one, form, buffer in zip(self.surrogate.variables, forms, buffers, strict=True)
            if has(one, "out")
            for number in form.unpack(buffer)
        ]
        return [*outputs, library.phasm_last_score(self.handle), reason]

    def call(self, inputs):
        """Gives the flat outputs, the scores, and each call's reason to fall back, or 0."""
        table = torch.tensor([self.call_once(row) for row in inputs.tolist()], dtype=torch.float64)
        return self.surrogate.flat(table[:, :-2], "out"), table[:, -2], table[:, -1].long()

    def call_on_device(self, inputs, width):
        """Gives the outputs and the reasons."""
        inputs = inputs.to(self.device).contiguous()
        outputs = inputs.new_full((len(inputs), width), UNTOUCHED)
        reasons = torch.full((len(inputs),), 255, dtype=torch.uint8, device=self.device)
        rows = DeviceRows(len(inputs), TYPES[inputs.dtype], inputs.data_ptr(), inputs.size(1))
        rows.outputs, rows.output_width, rows.refusals = (
            outputs.data_ptr(),
            width,
            reasons.data_ptr(),
        )
        answered = library.phasm_call_on_device(self.handle, rows)
        assert answered == (reasons == 0).sum().item()
        return outputs.cpu(), reasons.cpu().long()
