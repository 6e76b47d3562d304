"""The default strategy: one model of pairs, criteria and people."""
