name: temper verify
description: Verify entity state machines, and show the findings on the lines of the pull request.
inputs:
  specs-dirs:
    description: Directories of specs, one a line. By default those of temper.toml, or specs.
  fail-on:
    description: The lowest severity that fails the step, one of error, undecided and warning.
  baseline:
    description: A file of findings to accept.
  delivery:
    description: async verifies every reaction as asynchronous, as the Rust temper's server runs it.
  sarif-file:
    description: Also write the report to this file as SARIF, for github/codeql-action/upload-sarif.
  install-z3:
    description: Install Z3 on a Linux runner. Only proofs about arithmetic over several numbers need it.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version: "1.27"
        cache: false
    - name: Build temper
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/temper" ./cmd/temper
    - name: Install Z3
      if: inputs.install-z3 == 'true'
      shell: bash
      run: sudo apt-get update -q && sudo apt-get install -qy z3
    - name: Verify
      shell: bash
      # Inputs reach the script as variables, so that none is ever run as shell text.
      env:
        SPECS_DIRS: ${{ inputs.specs-dirs }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
        DELIVERY: ${{ inputs.delivery }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" "$RUNNER_TEMP/temper"
