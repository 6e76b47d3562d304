"""The shared app: studies, participants, leases, the answer log and recomputing."""
