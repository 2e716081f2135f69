// Package oracle is the test oracle of the verifier: an explicit-state search over package transaction, from the empty
// store, with up to three real records of each type. It shares no code with the checker.
//
// [Explore] runs one breadth-first search for each of a few bounds on the number of records, and then some random
// walks. Creations cost nothing, so the first trace that a search finds is the shortest within its bound. The result is
// a set of [Fact] values, each with a witness trace.
//
// Every fact is definite: it holds in the unbounded system, because its witness is a real run. The absence of a fact
// proves nothing, since records, parameters, counters and pending work are all bounded.
//
// A liveness violation needs more than a run, so the oracle reports only those that it can establish:
//
//   - `reaches`, `can_reach` and `eventually`: the record is in a reachable store, and its goal is unreachable even in
//     an over-approximation of its future, which ignores senders, reactions and each guard clause that reads a
//     parameter or another record.
//   - `has_actions`: in a reachable store each action is refused whatever its parameters and sender.
//   - `fairness`: the explored graph has a strongly connected component in which the goal stays false, all pending
//     work ends, and each fair action is taken or is refused whatever its parameters.
//
// [Result.Compare] lists the disagreements between those facts and a report. It also replays each trace of the report,
// and searches from the end of a liveness trace for the path that the report says does not exist. Its category
// [SuspectedPass] is the only answer of the oracle that is not definite.
package oracle
