"""Locking a study's ledger, and logging its researchers' decisions."""
