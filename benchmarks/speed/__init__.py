"""`scripts/bench speed`: each measure sets Groundwell beside its baselines, in one run."""
