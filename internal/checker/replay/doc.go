// Package replay runs a model's trace on internal/transaction, from the empty store, so that nothing is reported that the
// runtime does not do. It gives placeholders readable names, finds answers for the reads that lie outside the store, and
// repairs list indexes, since no model keeps the order of a list. [Minimize] cuts a trace down by delta debugging
// (Zeller and Hildebrandt) until no single request can be left out.
package replay
