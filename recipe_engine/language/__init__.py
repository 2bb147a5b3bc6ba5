"""From YAML to a typed recipe; patterns and expressions."""
