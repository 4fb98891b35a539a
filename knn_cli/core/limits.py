"""Every limit, written once: ours first, then those of the HDU 4347 statement."""

MAX_ROWS = 2_000_000_000  # rows are numbered in 32 bits
MAX_DIMENSIONS = 100_000
MAX_TOKEN_BYTES = 4096
MAX_POWER = 63  # of a Minkowski distance
MAX_THREADS = 256
MAX_ZIP_FILES = 20_000
MAX_ZIP_BYTES = 2 << 30  # unpacked
MAX_SUBMISSION_FILES = 2000  # of one author's sources
MAX_SUBMISSION_BYTES = 16 << 20
MAX_SUBMISSION_ZIP_BYTES = 256 << 20  # of the zips among one author's files

# Between these, no squared difference overflows or loses bits to underflow, in any allowed dimension.
SMALLEST_MAGNITUDE = 1e-130
LARGEST_MAGNITUDE = 1e150
MAGNITUDES = f"0 or between {SMALLEST_MAGNITUDE:g} and {LARGEST_MAGNITUDE:g} in magnitude"

# Powers above 2 can still overflow or underflow, so their reduced distances must lie between these.
SMALLEST_REDUCED, LARGEST_REDUCED = 1e-290, 1e305

# float64 holds every integer up to here.
EXACT_INTEGERS = 2**53
# Those that it holds up to here are ranked exactly too, if no reduced distance reaches the second limit.
LARGEST_INTEGER, LARGEST_WIDE_REDUCED = 2**64, 2**126
ROUNDED_INTEGER = "is an integer past 2^53 that float64 would round; subtract an offset, or use a larger unit"

MEAN_TOLERANCE = 1e-6  # how far a printed mean may be from the true one, absolutely or relatively

HDU_POINTS = 50_000
HDU_DIMENSIONS = 5
HDU_QUERIES = 10_000
HDU_NEIGHBOURS = 10
HDU_COORDINATE = 10_000
# The lowest and highest value of each variable, under the statement's own names. x is a coordinate.
HDU_BOUNDS = {
    "n": (1, HDU_POINTS),
    "K": (1, HDU_DIMENSIONS),
    "t": (1, HDU_QUERIES),
    "m": (1, HDU_NEIGHBOURS),
    "x": (-HDU_COORDINATE, HDU_COORDINATE),
}
HDU_SECONDS = 8
HDU_MEMORY_MB = 96
