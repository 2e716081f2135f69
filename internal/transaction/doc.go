// Package transaction executes transactions: one request with its whole cascade, on an abstract store. It is the only
// implementation of senders, aborts, lost reactions, store constraints, aggregates and pending work, so these mean the
// same in package host, in the simulator, in test vectors and in the replay of the verifier's traces.
//
// [Engine.Execute] reads from a [Store] and never writes to it. It steps private copies of the records, and returns a
// [Result] that lists every step and, if the transaction commits, its write set: records, key changes, aggregate
// deltas and pending work. A durable store applies that write set under the lock that it held for the
// reads. [Memory] is a copy-on-write store that applies it at once.
//
// The order of a cascade is that of [jit.Runner], which a transaction supervises. A lost reaction does not end the
// cascade, because a later abort takes precedence over it.
package transaction
