"""What a model does: each task with its description, lowering, reference, comparison and drawing."""
