// Package bfs is the explicit-state engine: a parallel, level-synchronous breadth-first search with an exact visited
// set. [Explore] keeps every level, so that paths are shortest; [Count] keeps only the visited set.
//
// The search is bit-parallel. The last few variables, which have at most 64 valuations together, select one bit of a
// word, and the others are packed into a key. A block is a key and such a word; its set bits are its members, one for
// each state. A transition maps all members of a block at once with masks and rotations (bitRelation), and the visited
// set is a sharded hash table from keys to words: a bitmap where states are dense, and a hash set where they are not.
//
// Successors come from walking a transition's decision diagram (successorGenerator). Once a search has grown, transitions
// with a small support are memoized in lookup tables, and the others get a guard filter. Count may also re-encode the
// system so that its blocks are denser.
package bfs
