// Package lsp is the language server. [Serve] speaks the Language Server Protocol over a pair of streams. It keeps only
// the editor's unsaved text: each answer comes from loading the specs anew, which takes a few milliseconds.
package lsp
