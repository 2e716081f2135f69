// Package finding defines temper's diagnostics. One type, [Finding], serves load errors, lints and verification results;
// a [Report] holds those of one run, with each [Check] and the verdict.
package finding
