"""Off-policy evaluation: from a log of decisions to what another policy would have earned."""
