// Package hook passes jit's unexported accessor to package jitraw. It is untyped because jit imports it, so it cannot
// name the types of jit.
package hook

// Accessor is set by the initialization of package jit, and read by that of package jitraw.
var Accessor any
