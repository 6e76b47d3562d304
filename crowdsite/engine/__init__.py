"""What every kind of study shares, free of Django: offers, seeds and the simulation loop."""
