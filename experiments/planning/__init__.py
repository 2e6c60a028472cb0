"""Plans for studies: stored pilots, prices, and the page."""
