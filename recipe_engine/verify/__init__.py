"""Running a source and its result on the same inputs. The tasks judge what they know, and the rest are tensors."""
