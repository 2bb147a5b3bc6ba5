format: 1
name: lower
version: "1.0.0"
summary: Rewrite what the target lacks, exactly, in ops that it has.
steps:
  - include: lib/scatter
  - include: lib/resize
  - include: lib/instance_norm
