"""Studies that find a population's habits as association rules."""
