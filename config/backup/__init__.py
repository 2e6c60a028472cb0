"""One file that holds a whole installation: `writing` makes it, and `restoring` brings it back."""
