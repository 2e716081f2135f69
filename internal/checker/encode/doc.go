// Package encode executes transactions symbolically. It is the only reading of the IR on terms; jit and
// internal/transaction are the reading on values, and trace replay holds the two together.
//
// A store is modelled as in array-based systems (Ghilardi and Ranise): one [Array] for each status and field, from id
// to value, with the status null for "no record". A [Transaction] appends guarded writes to a log, and a read is the
// chain of if-then-else over the earlier writes (McCarthy's read-over-write). So empty, dangling, aliased and moving
// references need no case split. Timers and calls, with their callers, are ghost fields of their record, and a pending
// asynchronous reaction is a record of a ghost type. A [Schema] holds those, and is shared by all models of a program.
//
// What a read finds at the bottom of the chain depends on the model:
//
//   - [Unbounded] has any number of records. Each read of the state before the transaction is a variable that stands
//     for one cell of an array. An aggregate is a ghost array, from key to total.
//   - [Finite] is a system.System with one record, or with one record of each type. In the first case it
//     over-approximates: whatever lies outside the record is a havoc variable.
//
// A value is a tag, which names it up to equality, and for an integer or a list also a number.
package encode
