"""Compiles an AOTInductor package beside the files of models.py: packages.py FOLDER

It takes a tensor for each input, in batches of 2 to 16 rows, and gives a dict.
"""

import sys
import warnings
from pathlib import Path

import torch
from models import PerVariable, rewritten, sample, write_answers
from torch import Tensor


class Packaged(PerVariable):
    def forward(self, position: Tensor, time: Tensor) -> dict[str, Tensor]:
        answers = super().forward(position, time)
        return {"e": answers[:, 2], "y": answers[:, :2]}


def spoil(path: Path) -> None:
    """Stands in for packages that were compiled otherwise, each of which would take as long."""
    changes = {
        "cuda": (b'KEY": "cpu"', b'KEY": "cuda"'),
        "integers": (b"= aoti_torch_dtype_float32()", b"= aoti_torch_dtype_int64()"),
        "strided": (b"_stride[1]) {", b"_stride[0]) {"),
        "renamed": (b'"context": "[\\"e', b'"context": "Named[\\"e'),
    }
    for name, (old, new) in changes.items():
        (path.parent / "wrong" / f"{name}.pt2").write_bytes(rewritten(path, old, new))


def main() -> None:
    path = Path(sys.argv[1]) / "package.pt2"
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    model = Packaged().eval()
    rows = sample()
    inputs = rows[:, :3].contiguous(), rows[:, 3].contiguous()
    batch = {0: torch.export.Dim("batch", max=16)}
    examples = tuple(tensor[:8] for tensor in inputs)
    program = torch.export.export(model, examples, dynamic_shapes=(batch, batch))
    options = {  # only to compile sooner
        "cpp.vec_isa_ok": False,
        "aot_inductor.precompile_headers": False,
        "aot_inductor.compile_wrapper_opt_level": "O0",
    }
    torch._inductor.aoti_compile_and_package(
        program, package_path=str(path), inductor_configs=options
    )
    spoil(path)
    with torch.no_grad():
        answers = model(*inputs)
    write_answers(path, rows, torch.column_stack([answers["y"], answers["e"]]))


if __name__ == "__main__":
    main()
