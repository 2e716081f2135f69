// Package ioa answers in the protocol of the Rust temper's verify-ioa command, which its server starts for each spec.
// [NewResult] turns a report into a [Result].
package ioa
