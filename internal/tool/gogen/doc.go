// Package gogen writes the Go source of `temper gen go`: typed constants, parameter structs and methods over embedded
// specs. The source holds handles of jit's tables and no logic of its own. [Generate] is the one entry.
package gogen
