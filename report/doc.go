// Package report writes a [finding.Report] for people and for programs. [Write] takes a [Format] and the [Options]
// that say where the findings point. JSON has every finding; the other formats fold the findings of one trigger, and
// the repetitions of one warning, into one. Every format escapes the text that comes from a spec.
package report
