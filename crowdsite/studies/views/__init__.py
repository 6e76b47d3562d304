"""The pages that every kind of study shares."""
