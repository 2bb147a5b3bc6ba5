name: Check recipes
description: Lint and test recipe-engine recipes. Needs no GPU.
inputs:
  path:
    description: A recipe, or a folder to search.
    default: recipes
  base:
    description: A commit that the checkout has. A recipe changed since then needs a higher version.
    default: ""
  build:
    description: With "true", the tests also build engines with TensorRT-RTX.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.build == 'true' && '[rtx]' || '' }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/recipe-engine"
        "$RUNNER_TEMP/recipe-engine/bin/pip" install --quiet "$GITHUB_ACTION_PATH$EXTRAS"
        mkdir -p "$RUNNER_TEMP/recipe-command"
        ln -sf "$RUNNER_TEMP/recipe-engine/bin/recipe" "$RUNNER_TEMP/recipe-command/recipe"
        echo "$RUNNER_TEMP/recipe-command" >> "$GITHUB_PATH"
    - name: Lint
      shell: bash
      env:
        RECIPES: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
      run: recipe lint --format github ${BASE:+--base "$BASE"} -- "$RECIPES"
    - name: Test
      shell: bash
      env:
        RECIPES: ${{ inputs.path }}
        BUILD: ${{ inputs.build == 'true' && 'yes' || '' }}
      run: recipe test ${BUILD:+--build} -- "$RECIPES"
