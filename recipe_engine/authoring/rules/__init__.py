"""What `lint` looks for beyond what stops a recipe from loading."""
