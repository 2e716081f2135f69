// Package textio holds the text input and output helpers that several packages share: [WriteFile] replaces a file
// atomically, a [LineReader] reads lines of bounded length, and [SanitizeLine] escapes the characters that a terminal or
// a CI log would interpret.
package textio
