"""An inverted file (IVF): dense rows sorted into k-means cells, of which a query probes the nearest few."""
