// Package mutate is mutation testing for a spec's checks. [Run] applies each mutation operator to the IR, verifies each
// mutant, proves the equivalent ones with package diff, and gives a [Report].
package mutate
