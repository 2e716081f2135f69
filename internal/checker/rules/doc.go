// Package rules holds the verifier's rules. Each is a value with a check function, which states properties of one
// type for package portfolio to decide, and words the answers as findings. [Run] applies them all to a program.
package rules
