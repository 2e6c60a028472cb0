"""The answers to the validity question."""

VALID, INVALID = "valid", "invalid"
