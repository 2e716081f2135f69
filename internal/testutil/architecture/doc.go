// Package architecture has only tests. They parse the module's source, and check its imports against the table in
// docs/architecture.md and its public API for internal types.
package architecture
