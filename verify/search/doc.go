// Package search holds the [Options] that every user of the verifier's engines shares: budgets, engine and progress.
package search
