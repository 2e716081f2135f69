// Package fairness compares the verifier's weakly fair verdicts with Spin's. Its test generates specs of one type,
// explores the state graph of one record on package transaction, and gives that graph to `pan -a -f`.
package fairness
