# pre-commit never matches a deleted file against `files`, so only always_run catches the deletion of a spec.
# Specs refer to each other, so each hook checks the whole set.
- id: temper-verify
  name: temper verify
  description: Prove what the *.ioa.toml specs claim.
  entry: temper verify
  language: golang
  always_run: true
  pass_filenames: false
- id: temper-lint
  name: temper lint
  description: Report the load errors and lints of the *.ioa.toml specs, with no search.
  entry: temper lint
  language: golang
  always_run: true
  pass_filenames: false
