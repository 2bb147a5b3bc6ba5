"""Two-stage detection with fixed shapes: proposals, pooled regions, and the heads that run on them."""
