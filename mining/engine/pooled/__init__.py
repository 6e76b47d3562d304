"""The default strategy: one model over all rules, so that each answer informs its neighbours."""
