// Package journal reads what production did. A [Journal] streams the events of a host's database or of a JSON Lines
// file, and can list them, rebuild the records, or audit them against specs. Its memory grows with the records, not
// with the events.
package journal
