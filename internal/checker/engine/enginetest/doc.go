// Package enginetest is the conformance suite of [engine.Space], by differential testing. [Run] compares an engine
// with a reference breadth-first search on seeded random systems; [RandomSample] generates one such [Sample].
package enginetest
