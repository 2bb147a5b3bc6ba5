"""A conversion: the request, the fixed phases, and the interpreter that runs a recipe."""
