// Package diff compares the behaviour of two versions of a set of specs. [Run] gives a [Report].
//
// Declarations and settings are compared as values. Everything else is a reachability question about a program of
// package product, which the verifier's portfolio decides for any number of records. A witness is a trace from the empty
// store, and counts once internal/transaction has replayed it under both versions.
package diff
