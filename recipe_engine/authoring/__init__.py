"""Writing and checking recipes: new, match, lint and test."""
