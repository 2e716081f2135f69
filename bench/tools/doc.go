// Package tools measures how the commands grow with their input, as whole processes. Each benchmark is
// named COMMAND/DIRECTION/SCALE, and reports CPU time and peak memory:
//
//	go test ./tools -run - -benchtime 1x -bench 'Specs/diff/actions/.'
//
// A run that passes -cpu-limit is killed, and its row says so.
package tools
