"""Pictures of results, drawn from the result alone, so that a saved run has them too."""
