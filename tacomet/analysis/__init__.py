"""From one question's answers to figures with intervals, agreement and comparisons."""
