// Package store is the contract between a host and its database. A [Store] keeps rows and knows nothing of specs.
//
// A store has one writer at a time, among all processes: [Store.Update] runs a transaction under that lock. Transactions
// are therefore serializable, and journal positions are in commit order. A host gets its throughput by running many
// requests in one transaction. Package storetest tests a Store against this contract.
package store
