format: 1
name: generic
version: "1.0.0"
summary: Any model. Pin the input, fold, remove decided control flow, and lower for the target.
description: >
  It changes no result, and every other recipe ends with it. What the target lacks is rewritten where
  that can be done exactly; the rest is reported.
steps:
  - include: lib/prepare
  - use: retype_input
  - include: lib/lower
  - use: simplify
