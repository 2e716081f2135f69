// Package promela writes any finite system for the Spin model checker: see [Text].
package promela
