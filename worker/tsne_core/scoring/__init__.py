"""The last stage of a fit: how far the map can be trusted."""
