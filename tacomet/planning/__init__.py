"""How large a study must be to detect a difference between systems, and what it would cost."""
