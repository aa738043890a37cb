"""From what a reader found to the checked table."""
