// Package soak has no code of its own. Its tests load a host with random requests from many goroutines and processes,
// swap its tables, kill it at random moments, and audit the store. TEMPER_FULL=1 runs them at full size.
package soak
