// Package query decides formulas about a store with any number of records.
//
// A [Context] adds the theory of the store to the SMT solver by lemmas on demand (de Moura and Rueß): it checks each
// model against the axioms of arrays, aggregates, lists and generated ids, and asserts the instances that the model
// breaks. It also indexes the transactions of a set of linked types by what they write.
//
// [Context.Project] is model-based projection (Komuravelli, Gurfinkel and Chaki): it generalizes a model to a [Cube], a
// conjunction about a few records, from every state of which the formula can be satisfied. A [Store] is one concrete
// state, in tags.
package query
