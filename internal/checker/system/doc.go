// Package system defines transition systems over integer variables, reachability queries on them, and their traces.
// It knows nothing of entities or rules.
//
// A [System] is a set of guarded commands: each [Transition] has a guard and simultaneous updates, written as terms.
// It is exact and may have infinitely many states. A [Finite] system has finite domains and a partitioned transition
// relation in decision diagrams; package abstraction derives one from a System, and the search engines explore it.
//
// A [Query] asks whether a condition is reachable (EF p) or, with TargetUnreachable, whether a state is reachable from
// which a target is not (the negation of AG (p → EF target)).
//
// [System.Slices] is cone-of-influence reduction: it keeps the variables that a query depends on, through guards and
// updates, and so preserves both verdicts and shortest traces. A [Simulator] executes transitions on a concrete state,
// with interval arithmetic and three-valued logic for unassigned choice variables, and accelerates the repetition of one
// transition by binary search. [System.MinimizeTrace] uses it to delete steps until a trace is 1-minimal.
package system
