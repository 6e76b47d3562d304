"""Getting work done outside a request."""
