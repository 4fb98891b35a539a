# A screen's error bounds cover fused multiply-adds, so this module allows them.
# distutils: extra_compile_args = -ffp-contract=fast
"""The leading principal axes of a sample, by subspace iteration (Golub and Van Loan, 8.2.4).

A screen on a few such axes does less work than one on all the coordinates. Poor axes would only let more
pairs through: any basis is safe, because `norm_bound` is measured on the one that comes out.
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
from cython.cimports.knn_cli.search.brute.screen import Frame
from cython.cimports.knn_cli.search.kernels.vectors import WIDTH, Floats, broadcast_float
from cython.cimports.libc.math import INFINITY, fabs, sqrt

MIN_AXES, MAX_AXES = 32, 128
assert MIN_AXES % (2 * WIDTH) == 0, "`_multiply` takes two vectors of columns at a time"
assert MAX_AXES <= 128, "the overlaps between axes are held in arrays of that length"
ROUNDS = 2  # of subspace iteration, after the first guess
NEGLIGIBLE = declare(float32, 1e-20)  # a vector whose squared length is no more is taken as zero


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
    """Write the matrix product of `left` (rows x inner) and `right` (inner x columns) to `out`.

    Item (i, j) of `left` is at i * row_step + j * inner_step, so it may be transposed; the other two are
    stored row by row. `columns` must be a multiple of two vectors. Six rows of two vectors stay in registers.
    """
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


@cfunc
@nogil
@exceptval(check=False)
def _orthonormalize(basis: p_float, dims: Size, count: Size) -> void:
    """Make the `count` columns of `basis` orthonormal, by the modified method of Gram and Schmidt.

    A column of which nothing is left becomes zero.
    """
    overlaps = declare("float[128]")
    for axis in range(count):
        _multiply(basis + axis, 1, 0, dims, count, basis, count, overlaps)
        shrink: float32 = 1 / sqrt(overlaps[axis]) if overlaps[axis] > NEGLIGIBLE else 0
        for at in range(dims):
            row = basis + at * count
            row[axis] *= shrink
            share = row[axis] * shrink
            for later in range(axis + 1, count):
                row[later] -= share * overlaps[later]


@cfunc
@nogil
@exceptval(check=False)
def _hadamard_transform(basis: p_float, dims: Size, count: Size) -> void:
    """Mix the `count` columns of `basis` evenly, keeping them orthonormal. `count` is a power of two."""
    for at in range(dims):
        row = basis + at * count
        step: Size = 1
        while step < count:
            for axis in range(count):
                if not axis & step:
                    first, second = row[axis] * sqrt(0.5), row[axis + step] * sqrt(0.5)
                    row[axis], row[axis + step] = first + second, first - second
            step *= 2


@cfunc
@nogil
@exceptval(check=False)
def _norm_bound(basis: p_float, dims: Size, count: Size) -> double:
    """Return a bound on the factor by which projecting onto the columns of `basis` can multiply a length.

    That factor's square is the largest eigenvalue of the columns' Gram matrix, which is at most the largest
    sum of magnitudes in any of its rows (Gershgorin).
    """
    overlaps = declare("double[128]")
    largest = 0.0
    for axis in range(count):
        for other in range(count):
            overlaps[other] = 0
        for at in range(dims):
            x: double = basis[at * count + axis]
            for other in range(count):
                overlaps[other] += x * basis[at * count + other]
        total = 0.0
        for other in range(count):
            total += fabs(overlaps[other])
        largest = max(largest, total)
    bound: double = sqrt(largest) * (1 + 2.0**-20) + 2.0**-20
    return bound


def directions(frame: Frame, sample: Points) -> Buffer:
    """Return each point's direction from the frame's centre, as a float32 vector of length 1.

    Outliers then weigh no more than other points. A point at the centre, or too far out, gives zeros. The
    frame must be one for L2.
    """
    dims = sample.dims
    out: Buffer = Buffer(b"f", sample.values.size)
    for row in range(sample.count):
        squared_length = frame.to_float32(sample.values.doubles + row * dims, out.floats + row * dims)
        factor: float32 = 1 / sqrt(squared_length) if NEGLIGIBLE < squared_length < INFINITY else 0
        for axis in range(dims):
            out.floats[row * dims + axis] *= factor
    return out


class Projection:
    """A linear map from points of `dims` coordinates to their coordinates along `count` axes."""

    def __init__(self, basis: Buffer, dims: Size, count: Size) -> None:
        self.basis = basis
        self.dims = dims
        self.count = count
        self.norm_bound = _norm_bound(basis.floats, dims, count)

    def project(self, points: p_float, point_count: Size, stride: Size, out: p_float) -> void:
        """Write `count` coordinates to `out` for each of the points, which start `stride` floats apart."""
        _multiply(points, point_count, stride, self.dims, 1, self.basis.floats, self.count, out)


class PrincipalAxes:
    """Roughly the `count` axes along which a sample of `directions` varies the most, the greatest first.

    `count` must be a power of two from MIN_AXES to MAX_AXES.
    """

    def __init__(self, sample: Buffer, dims: Size, count: Size) -> None:
        self.dims = dims
        self.count = count
        self.basis = Buffer(b"f", dims * count)
        rows = sample.size // dims
        # The sample's coordinates along the axes. The first guess at an axis is the sum of some directions.
        along: Buffer = Buffer.zeros(b"f", rows * count)
        for row in range(rows):
            along.floats[row * count + row % count] = 1
        for round_number in range(ROUNDS + 1):
            if round_number:
                _multiply(sample.floats, rows, dims, dims, 1, self.basis.floats, count, along.floats)
            _multiply(sample.floats, dims, 1, rows, dims, along.floats, count, self.basis.floats)
            _orthonormalize(self.basis.floats, dims, count)

    def share_kept(self, sample: Buffer, count: Size) -> float:
        """Return the mean share of those directions' squared lengths that the first `count` axes keep."""
        rows = sample.size // self.dims
        along: Buffer = Buffer(b"f", rows * self.count)
        _multiply(sample.floats, rows, self.dims, self.dims, 1, self.basis.floats, self.count, along.floats)
        kept = 0.0
        for row in range(rows):
            for axis in range(count):
                kept += along.floats[row * self.count + axis] * along.floats[row * self.count + axis]
        return kept / rows

    def projection(self, count: Size) -> Projection:
        """Return a projection onto the space of the first `count` axes, a power of two from MIN_AXES up.

        The axes are mixed so that points spread alike along all of them, which makes the best use of bytes.
        """
        basis: Buffer = Buffer(b"f", self.dims * count)
        for at in range(self.dims):
            for axis in range(count):
                basis.floats[at * count + axis] = self.basis.floats[at * self.count + axis]
        _orthonormalize(basis.floats, self.dims, count)
        _hadamard_transform(basis.floats, self.dims, count)
        return Projection(basis, self.dims, count)
