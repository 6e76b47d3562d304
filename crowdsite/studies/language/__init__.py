"""What participants read, in their language and the researcher's wording."""
