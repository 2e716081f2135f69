// Package random draws requests for a [transaction.Memory]: clients' actions and creations, timers, call ends and
// deliveries. Values are small numbers, the specs' constants, and ids and values that the store holds. A request may be
// refused; the same seed and the same stores give the same requests.
package random
