// Package jitraw converts between the handles of package jit and the IR, for temper's own verifier, host and tools. It
// keeps IR types out of jit's public API. Its functions validate nothing: ids must belong to the tables in use.
package jitraw
