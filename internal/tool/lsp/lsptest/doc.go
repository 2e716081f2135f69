// Package lsptest is the editor's side of the protocol, for tests and benchmarks. An [Editor] shares no type with the server.
package lsptest
