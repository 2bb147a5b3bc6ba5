# GridSample.
- {ops: [GridSample], in: "!=rtx", when: ["rank(0) != 4"], message: this release's GridSample needs four axes}
