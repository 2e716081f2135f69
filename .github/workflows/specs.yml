# Verifies this repository's own specs with its own action. In another repository, write
# "uses: temper/temper@main" in place of "uses: ./".
name: specs
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    permissions:
      actions: read # upload-sarif needs it in a private repository
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          specs-dirs: specs
          fail-on: warning
          sarif-file: temper.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('temper.sarif') != '' }}
        with:
          sarif_file: temper.sarif
