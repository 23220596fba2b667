"""Playing a policy in a model, and folding the episodes into moments."""
