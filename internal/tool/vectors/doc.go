// Package vectors tests other runtimes for conformance with this one. [Generate] makes a file of vectors from tables: each
// lists some records, one request and its outcome. [Run] sends a [File] to an adapter, and [Serve] is the adapter for
// temper's own runtime.
//
// The generator is a backtracking search for values that satisfy goals, such as a guard clause at its boundary. It never
// interprets a spec: the runtime evaluates each goal and computes each outcome.
package vectors
