"""Adaptive studies with human participants."""
