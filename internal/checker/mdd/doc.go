// Package mdd implements reduced, ordered multi-valued decision diagrams (MDDs).
//
// A [Store] holds the nodes, and a [Node] denotes a set of valuations of its levels. Nodes are hash-consed in a unique
// table and redundant levels are skipped, so equal sets are equal Nodes. A node's edges are run-length encoded ([Run]),
// which makes it an interval decision diagram: a level may have billions of values. Set operations are Bryant's apply
// with a lossy computed table. There is no garbage collection; a store lives for one search.
//
// Diagrams may also carry additive costs, as edge-valued MDDs (EV+MDDs) do, to map each valuation to a distance.
//
// Exceeding a limit unwinds the recursion through [Abort]; the caller recovers it as an error with [Catch].
package mdd
