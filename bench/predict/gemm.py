"""Usage: gemm.py sgemm|dgemm

Prints the best GFLOP/s that OpenBLAS reaches, with the threads and kernels that its environment
variables choose.
"""

import ctypes
import sys
import time

ROW_MAJOR, NO_TRANSPOSE = 101, 111
SIZES = (384, 768, 1536)  # a small product may fit between two interruptions
SECONDS = 0.3  # for each


def best_rate(routine: str, size: int) -> float:
    multiply = ctypes.CDLL("libopenblas.so.0")[f"cblas_{routine}"]
    number = ctypes.c_float if routine == "sgemm" else ctypes.c_double
    a, b, c = ((number * size**2).from_buffer(bytearray(b"?" * 8 * size**2)) for _ in range(3))
    shape = (ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size)
    best = float("inf")
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        multiply(*shape, number(1), a, size, b, size, number(0), c, size)
        best = min(best, time.perf_counter() - start)
    return 2e-9 * size**3 / best


if __name__ == "__main__":
    print(max(best_rate(sys.argv[1], size) for size in SIZES))
