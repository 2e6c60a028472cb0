"""How large a file may be. `docs/limits.md` says what happens past each limit."""

MB = 2**20

# Any table file
FILE_BYTES = 500 * MB
ROWS = 5_000_000
COLUMNS = 5_000
CELLS = 50_000_000  # rows times the columns that are read
CELL_CHARACTERS = 30_000  # an Excel cell holds 32,767, so whatever is read can be exported
LINE_CHARACTERS = 16 * MB  # of CSV or TSV
ROWS_ABOVE_HEADER = 50
UNFOLDED_CHARACTERS = 1_000_000_000  # once a nested head is written out for each of its tails

# Workbooks
UNPACKED_WORKBOOK_BYTES = 1024 * MB
WORKBOOK_MEMORY_BYTES = 2048 * MB
WORKBOOK_CPU_SECONDS = 120

# JSON and TOML
NESTING = 100
OBJECT_CHARACTERS = 16 * MB
TRIP_OBJECT_CHARACTERS = 128 * MB  # the official release is one object
TOML_BYTES = 1 * MB

# Files of one kind
GOLD_ROWS = 1_000
ACTIONS = 10_000
TRIP_PAIRS = 100_000
REPORTED_ANSWERS = 1_000_000
JUDGED_OUTPUTS = 1_000_000  # or pairs of them

# Release bundles
BUNDLE_BYTES = 100 * MB
BUNDLE_FILES = 10_000
UNPACKED_BUNDLE_BYTES = 256 * MB
BUNDLE_DOCUMENT_BYTES = 32 * MB  # of a file that is parsed whole, unlike one of JSON lines
BUNDLE_LINE_BYTES = 16 * MB


def in_megabytes(size: int) -> str:
    return f"{size // MB:,} MB"
