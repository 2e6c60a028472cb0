"""Renaming, archiving and deleting any kind of stored thing."""
