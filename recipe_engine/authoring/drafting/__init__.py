"""`recipe new --from`: a first recipe and a test model, drafted from an export."""
