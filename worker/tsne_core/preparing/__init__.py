"""The first stage of a fit: rows of any type and scale become float32 rows under one metric."""
