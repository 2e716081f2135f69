// Package pgtest starts a private PostgreSQL [Server] for tests and benchmarks. It listens only on a unix socket in a
// directory of its own.
package pgtest
