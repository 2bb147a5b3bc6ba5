# Slicing, gathering and scattering.
- ops: [Slice]
  in: ">=7.0"
  when: ["given(3) == no", "size(1) < rank(0)"]
  message: a Slice with no axes must give a start for every axis
  fix: give the node its axes
- ops: [ScatterND, ScatterElements]
  in: "<10"
  when: ["reduction != none"]
  stage: run
  message: this release ignores {op}'s reduction
- {ops: [ScatterND], in: ">=10", when: ["reduction != none"], message: ScatterND has no reduction}
- ops: [ScatterND]
  in: ">=10,<10.9"
  when: ["attributes == reduction", "reduction == none"]
  message: this release refuses ScatterND's reduction attribute, even as none
  fix: remove the attribute
- ops: [ScatterElements]
  in: ">=10,!=rtx"
  when: ["reduction not_in none add mul max min"]
  message: &no_reduction this release has no ScatterElements with the reduction {reduction}
- {ops: [ScatterElements], in: rtx, when: ["reduction != none"], message: *no_reduction}
- ops: [GatherElements]
  in: "<=8.0"
  when: ["values(1) < 0"]
  stage: run
  message: this release's GatherElements misreads negative indices
- ops: [GatherElements]
  in: "<=8.0"
  when: ["static(0) == no"]
  group: shapes
  message: this release's GatherElements needs fixed shapes
  fix: flow
- {ops: [Trilu], in: "8.5", when: ["rank(0) > 3"], message: this release's Trilu takes at most three axes}
