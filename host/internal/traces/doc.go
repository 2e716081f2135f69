// Package traces has no code of its own. Its tests run the verifier's counterexamples on a host, in lockstep with their
// replay on package transaction, and swap a host's tables with real proofs.
package traces
