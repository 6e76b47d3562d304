"""Screening as a team: each record gets its votes, and no model outvotes anyone."""
