"""What comes out: stored results, forecasts, exports and the report."""
