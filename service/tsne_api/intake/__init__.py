"""From a POST to a job that is ready to be queued."""
