"""A job's large arrays: where they are kept, and in what form."""
