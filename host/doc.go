// Package host runs compiled specs inside a service. It adds to package jit what a service needs: it stores records and
// their journal, commits each request with its whole cascade as one serializable transaction, answers queries, fires
// timers, delivers asynchronous reactions, calls integrations, and swaps tables under load.
//
// [Open] returns a [Host] on a store from package memory, sqlite or postgres. Send it a [Request] with [Host.Create] or
// [Host.Dispatch]; one that is refused gets a [*Refusal] and changes nothing. Keep [Host.Run] running for pending work.
//
// Every write is a command in one FIFO queue. The commands that are waiting run as a group commit: one after another on
// an in-memory overlay, inside a single transaction of the store.
package host
