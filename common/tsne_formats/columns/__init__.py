"""What each column of a file is for, and the table that follows from that."""
