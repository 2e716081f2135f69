package host

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// A password may hold any character unescaped, so the credentials reach to the last @ of the URL.
	urlCredentials = regexp.MustCompile(`(://|:\\/\\/)[^\s"]*@`)
	// The query or fragment of a URL, or of a bare path.
	urlQuery = regexp.MustCompile(`(/[^\s"?#]*)[?#][^\s"]+`)
)

// sanitizeErrorText returns text as it may be stored or logged: valid UTF-8 of bounded length, whose URLs have no
// credentials, query string or fragment.
func sanitizeErrorText(text string) string {
	const maxRunes = 2000
	// The credentials go first, since a password may hold a ? or #. An @ in a query must not end them, though.
	text = urlCredentials.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(match string) string {
		separator := urlCredentials.FindStringSubmatch(match)[1]
		if query := strings.IndexAny(match, "?#"); query >= 0 && strings.Contains(match[query:], "=") {
			kept := match[len(separator):query]
			return separator + kept[strings.LastIndexByte(kept, '@')+1:] + "?"
		}
		return separator
	})
	return fmt.Sprintf("%.*s", maxRunes, urlQuery.ReplaceAllString(text, "$1"))
}

// truncateToID returns the longest prefix of text that is a valid id, with each NUL replaced.
func truncateToID(text string) string {
	text = strings.ReplaceAll(text, "\x00", "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), MaxNameBytes)], "")
}
