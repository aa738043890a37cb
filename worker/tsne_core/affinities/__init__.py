"""The third stage of a fit: distances become probabilities, and those a symmetric graph."""
