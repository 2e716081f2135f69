// Package specgen generates small random spec sets that use every construct of the language, for property tests.
//
// It uses swarm testing: each seed enables a random subset of the allowed [Feature] values, so that a set is small
// enough to search and its constructs interact. Most of a set is random; the features "ledger" and "mutex" add a
// protocol among many records, whose invariants need lemmas, with a random fault in some seeds.
package specgen
