"""INT8: where Q/DQ nodes go, the ranges that they get, and which layers are better left in FP16."""
