// Package verify proves what a set of specs claims, or shows the requests that break it. [Run] checks every rule for
// a store with any number of records and returns a report; [Explore] counts states.
package verify
