// Package step times one accepted step, with a guard and an effect, of the same machine in jit, in two state machine
// libraries and in a hand-written switch:
//
//	go test -bench . -benchmem ./step
package step
