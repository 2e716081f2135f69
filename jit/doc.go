// Package jit runs compiled specs: the same tables that `temper verify` reasons about. It is pure, with no clock,
// storage or goroutine of its own.
//
// [Compile] gives [Tables], which never change and are safe to share. Look up an [Entity] and its [Action] once and
// keep the handles. [Action.Step] takes one step on a [Record] and allocates nothing; [Action.Run] also runs the
// reactions that follow, on the records of a [World].
package jit
