package rules

import "embed"

//go:embed *.md
var pages embed.FS

// Page returns the Markdown of a rule's page, or "" if it has none.
func Page(rule string) string {
	page, _ := pages.ReadFile(rule + ".md")
	return string(page)
}
