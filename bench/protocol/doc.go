// Package protocol holds distributed protocols whose safety does not depend on the number of nodes. Each [Protocol]
// has specs with no helper lemma, a Murphi model for a fixed number of nodes, and one seeded bug in both.
package protocol
