"""The fourth stage of a fit, in which the points move; and placing new rows among them afterwards."""
