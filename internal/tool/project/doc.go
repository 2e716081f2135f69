// Package project checks specs under their repository's settings. A [Config] holds the keys of temper.toml. [Lint] and
// [Verify] collect the findings and then apply the configured severities, the comments that silence a warning and the
// baseline, so that the command line and the language server agree.
package project
