package lsp

import (
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

// pathOf returns the absolute path of a file: URI.
func pathOf(uri string) (string, bool) {
	path := filepath.FromSlash(slashedPath(uri, onWindows))
	return filepath.Clean(path), filepath.IsAbs(path)
}

func uriOf(path string) string { return slashedURI(filepath.ToSlash(path), onWindows) }

// slashedPath returns "" for a URI that names no file. Editors spell a drive as C:, c: or c%3A, and all give C:.
func slashedPath(uri string, windows bool) string {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme != "file":
		return ""
	case u.Host != "" && u.Host != "localhost" && windows:
		return "//" + u.Host + u.Path
	case u.Host != "" && u.Host != "localhost":
		return ""
	case windows && len(u.Path) > 2 && u.Path[2] == ':':
		return strings.ToUpper(u.Path[1:2]) + u.Path[2:]
	}
	return u.Path
}

func slashedURI(path string, windows bool) string {
	u := url.URL{Scheme: "file"}
	if share, found := strings.CutPrefix(path, "//"); found && windows {
		u.Host, path, _ = strings.Cut(share, "/")
	}
	u.Path = "/" + strings.TrimPrefix(path, "/")
	return u.String()
}
