"""A finished map, and the files that it is written as."""
