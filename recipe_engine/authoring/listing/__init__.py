"""`recipe graph`: a model in the syntax of patterns."""
