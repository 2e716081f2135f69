// Package hosting times a host's request on each store, beside a hand-written transaction of equal durability.
package hosting
