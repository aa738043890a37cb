"""Jobs: their record, the settings, and the store that owns every Redis key."""
