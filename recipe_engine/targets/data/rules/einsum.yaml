# Einsum.
- ops: [Einsum]
  in: "<10.12"
  when: ["equation_uses in ellipsis diagonal"]
  message: this release's Einsum has no ellipsis or diagonal
- {ops: [Einsum], in: "<10", when: ["inputs > 2"], message: this release's Einsum takes at most two inputs}
