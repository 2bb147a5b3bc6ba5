- id: recipe-lint
  name: recipe lint
  description: Find the faults in conversion recipes.
  entry: recipe lint
  language: python
  files: (^|/)\w*recipes/.*\.ya?ml$
- id: recipe-test
  name: recipe test
  description: Run the tests inside conversion recipes.
  entry: recipe test
  language: python
  files: (^|/)\w*recipes/.*\.ya?ml$
  require_serial: true
