"""The one reader and the one writer of table files: JSONL, CSV, TSV and Excel."""

from tacomet.tables.cells import UNSTORABLE, checked_cells, clean_text
from tacomet.tables.columns import Column, count_known, listed, name_key
from tacomet.tables.file import TableFile, check_size
from tacomet.tables.grid import find_start
from tacomet.tables.reading import first_rows, read_header, read_table, read_tops
from tacomet.tables.writing import TABLE_SUFFIXES, Cell, Rows, save_table, text_pieces, write_table

__all__ = [
    "TABLE_SUFFIXES",
    "UNSTORABLE",
    "Cell",
    "Column",
    "Rows",
    "TableFile",
    "check_size",
    "checked_cells",
    "clean_text",
    "count_known",
    "find_start",
    "first_rows",
    "listed",
    "name_key",
    "read_header",
    "read_table",
    "read_tops",
    "save_table",
    "text_pieces",
    "write_table",
]
