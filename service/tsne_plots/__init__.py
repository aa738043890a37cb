"""Pictures of a map. Only `options` can be imported without loading matplotlib."""
