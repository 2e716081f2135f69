# Runs scripts/test on Debian, whose packages it installs.
name: test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: golang:1.27
      options: --init --shm-size=1g # reaps the tests' subprocesses; shared memory for Chromium and PostgreSQL
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # The checkout belongs to another user than the container's, and `go build` asks git for the revision.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
