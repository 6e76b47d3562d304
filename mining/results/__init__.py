"""The results as pages, figures, exports and forecasts, and confirming them."""
