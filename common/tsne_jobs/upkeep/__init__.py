"""Looking after what is stored: checks at the start, clearing away, backup and restore."""
