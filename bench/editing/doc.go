// Package editing measures what an author waits for: temper lint as a whole process, and the time from an edit to its
// diagnostics in temper lsp. The flag -specs names the directory.
package editing
