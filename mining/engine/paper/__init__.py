"""The method of Amsterdamer et al. (2013)."""
