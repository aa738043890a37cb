"""The second stage of a fit: nearest neighbours, among dense rows, sparse rows or given distances."""
