// Package ir is the compiled form of a spec set: nodes with integer ids, independent of the dialect.
// The runtime executes a [Program] and the verifier reasons about the same one. A Program is never changed once built.
package ir
