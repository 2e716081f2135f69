// Package forward looks for traces by running random transactions on the runtime, from the empty store. It finds the
// short traces with arithmetic over several records that a symbolic search misses, and it proves nothing.
//
// [Search] works like a coverage-guided fuzzer. A walk that reaches a new feature of the store (one record's status and
// values, or those of a pair of records) adds that store to a corpus, and each walk starts from the corpus or from a few
// new records. Every [Goal] is tested after each transaction. A walk that meets one is replayed and minimized by package
// replay. [SearchShorter] is a breadth-first search over small stores, for traces that are
// shorter than known ones. The seed is fixed and the budget counts work, so the result does not depend on the clock.
package forward
