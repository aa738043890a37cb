"""A column whose cells are lists of numbers is the matrix, in a table of any format."""
