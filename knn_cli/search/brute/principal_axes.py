# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""The leading principal axes of a sample, by subspace iteration (Golub and Van Loan, 8.2.4).

Any basis would be safe, as `norm_bound` is measured on the one that comes out.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    float as float32,
    nogil,
    p_float,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.brute.principal_axes import Products
from cython.cimports.knn_cli.search.brute.screen import Screen
from cython.cimports.knn_cli.search.kernels.vectors import WIDTH, Floats, broadcast_float
from cython.cimports.libc.math import INFINITY, fabs, sqrt

FEWEST_AXES, MOST_AXES = 32, 128
assert FEWEST_AXES % (2 * WIDTH) == 0, "`_multiply` takes two vectors of columns at a time"
assert MOST_AXES <= 128, "the overlaps between axes are held in arrays of that length"
ROUNDS = 2
NEGLIGIBLE = declare(float32, 1e-20)  # the square of an axis that the sample does not have


@cfunc
@nogil
@exceptval(check=False)
def _multiply(
    left: p_float,
    rows: Size,
    row_step: Size,
    inner: Size,
    inner_step: Size,
    right: p_float,
    columns: Size,
    out: p_float,
) -> void:
    """`columns` is a multiple of two vectors. Six rows of two vectors stay in registers."""
    lefts = declare("float*[6]")
    sums = declare(Products)
    for pair in range(columns // (2 * WIDTH)):
        column = pair * 2 * WIDTH
        for first in range(0, rows, 6):
            for row in range(6):
                lefts[row] = left + min(first + row, rows - 1) * row_step
                sums.at[2 * row] = sums.at[2 * row + 1] = broadcast_float(0)
            for at in range(inner):
                factors = cast(pointer[Floats], right + at * columns + column)
                for row in range(6):
                    x: Floats = broadcast_float(lefts[row][at * inner_step])
                    sums.at[2 * row] += x * factors[0]
                    sums.at[2 * row + 1] += x * factors[1]
            for row in range(6):
                results = cast(pointer[Floats], out + min(first + row, rows - 1) * columns + column)
                results[0], results[1] = sums.at[2 * row], sums.at[2 * row + 1]


def directions(screen: Screen, sample: Points) -> Buffer:
    """From the screen's centre, each of length 1, so that outliers weigh no more than others."""
    dims = sample.dims
    out: Buffer = Buffer(b"f", sample.values.size)
    for row in range(sample.count):
        norm = screen.to_float32(sample.values.doubles + row * dims, out.floats + row * dims)
        factor: float32 = 1 / sqrt(norm) if NEGLIGIBLE < norm < INFINITY else 0
        for axis in range(dims):
            out.floats[row * dims + axis] *= factor
    return out


class PrincipalAxes:
    def __init__(self, sample: Buffer, dims: Size, count: Size) -> None:
        """`sample` holds directions. `count` is a power of two, from FEWEST_AXES to MOST_AXES."""
        self.dims, self.count, self.norm_bound = dims, count, INFINITY
        rows = sample.size // dims
        self.basis = Buffer(b"f", dims * count)
        along: Buffer = Buffer.zeros(b"f", rows * count)
        for row in range(rows):
            along.floats[row * count + row % count] = 1
        for round_number in range(ROUNDS + 1):
            if round_number:
                self.project(sample.floats, rows, dims, along.floats)
            _multiply(sample.floats, dims, 1, rows, dims, along.floats, count, self.basis.floats)
            self.orthonormalize()

    def project(self, points: p_float, count: Size, stride: Size, out: p_float) -> void:
        _multiply(points, count, stride, self.dims, 1, self.basis.floats, self.count, out)

    def orthonormalize(self) -> void:
        """Makes the axes orthonormal, by the modified method of Gram and Schmidt."""
        count, basis = self.count, self.basis.floats
        overlaps = declare("float[128]")
        for axis in range(count):
            _multiply(basis + axis, 1, 0, self.dims, count, basis, count, overlaps)
            shrink: float32 = 1 / sqrt(overlaps[axis]) if overlaps[axis] > NEGLIGIBLE else 0
            for at in range(self.dims):
                row = basis + at * count
                row[axis] *= shrink
                share = row[axis] * shrink
                for later in range(axis + 1, count):
                    row[later] -= share * overlaps[later]

    def share_kept(self, sample: Buffer, count: Size) -> float:
        """Of those directions' squared lengths, by the first `count` axes."""
        rows = sample.size // self.dims
        along: Buffer = Buffer(b"f", rows * self.count)
        self.project(sample.floats, rows, self.dims, along.floats)
        kept = 0.0
        for row in range(rows):
            for axis in range(count):
                kept += along.floats[row * self.count + axis] * along.floats[row * self.count + axis]
        return kept / rows

    def keep(self, count: Size) -> None:
        """Keeps the first `count`, mixed by a Hadamard transform to spread alike and so code well."""
        basis = self.basis.floats
        for at in range(self.dims):
            for axis in range(count):
                basis[at * count + axis] = basis[at * self.count + axis]
        self.count = count
        self.orthonormalize()
        for at in range(self.dims):
            row = basis + at * count
            span: Size = 1
            while span < count:
                for axis in range(count):
                    if not axis & span:
                        first, second = row[axis] * sqrt(0.5), row[axis + span] * sqrt(0.5)
                        row[axis], row[axis + span] = first + second, first - second
                span *= 2
        self._measure_norm_bound()

    def _measure_norm_bound(self) -> None:
        """No eigenvalue of the Gram matrix exceeds its largest row sum (Gershgorin)."""
        count, basis = self.count, self.basis.floats
        overlaps = declare("double[128]")
        largest = 0.0
        for axis in range(count):
            for other in range(count):
                overlaps[other] = 0
            for at in range(self.dims):
                x: double = basis[at * count + axis]
                for other in range(count):
                    overlaps[other] += x * basis[at * count + other]
            total = 0.0
            for other in range(count):
                total += fabs(overlaps[other])
            largest = max(largest, total)
        self.norm_bound = sqrt(largest) * (1 + 2.0**-20) + 2.0**-20
