"""Studies that find the items which meet every criterion."""
