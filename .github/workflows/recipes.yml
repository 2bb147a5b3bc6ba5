name: Recipes
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  recipes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # so that the base commit is there
      - uses: ./
        with:
          path: recipes
          base: ${{ github.event.pull_request.base.sha }}
          build: "true"
