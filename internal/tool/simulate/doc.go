// Package simulate runs transactions on an in-memory store. A script is lines of commands, and a [Session] runs them
// one at a time. Typed lines, a finding's trace ([Script]) and a random walk ([Session.Walk]) are all such lines, so each
// can be saved and run again, or exported as [ITF].
package simulate
