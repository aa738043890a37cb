"""From a request to the plan of its fit. The API imports this part of the core, which needs no numba."""
