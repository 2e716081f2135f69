// Package storetest is the one test suite for every [store.Store], a service's own included. See [Run].
package storetest
