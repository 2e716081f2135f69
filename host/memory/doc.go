// Package memory is a [store.Store] that lasts as long as its process, for tests and prototypes.
package memory
