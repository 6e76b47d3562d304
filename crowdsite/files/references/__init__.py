"""Bibliographic references: reading their formats, finding duplicates, and writing them out."""
