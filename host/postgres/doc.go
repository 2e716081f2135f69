// Package postgres is the [store.Store] on which several processes share the same records. Its tables, all named
// temper_*, are found along the connection's search_path.
package postgres
