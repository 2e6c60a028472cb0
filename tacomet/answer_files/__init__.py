"""Files of answers collected anywhere: reading them, and what the `answers` commands work out."""

from tacomet.answer_files.amounts import Amounts

__all__ = ["Amounts"]
