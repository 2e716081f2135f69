// Package sqlite is the embedded [store.Store]: one file, with no server and no cgo. It writes ahead to a log and
// syncs each commit to the disk before it returns. The file may also hold a service's own tables.
package sqlite
