// Package linkgraph computes the connected components of the links between a program's types.
// It is separate from package ir so that programs which only run specs do not link the graph library.
package linkgraph
