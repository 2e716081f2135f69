module github.com/temper/temper/bench

go 1.27.0

require (
	github.com/looplab/fsm v1.0.4
	github.com/qmuntal/stateless v1.7.2
)
