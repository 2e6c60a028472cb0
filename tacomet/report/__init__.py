"""From what was measured and answered to a report, with no database in between."""
