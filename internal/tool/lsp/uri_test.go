package lsp

import "testing"

func TestURIs(t *testing.T) {
	for _, test := range []struct {
		uri, path, back string
		windows         bool
	}{
		{"file:///my%20sp%C3%A9cs/%231%25", "/my spécs/#1%", "file:///my%20sp%C3%A9cs/%231%25", false},
		{"file:///my spécs/a+b", "/my spécs/a+b", "file:///my%20sp%C3%A9cs/a+b", false},
		{"file:/a", "/a", "file:///a", false},
		{"FILE://localhost/a", "/a", "file:///a", false},
		{"file:///c:/a", "/c:/a", "file:///c:/a", false},
		{"file://server/share/a", "", "", false},
		{"untitled:a", "", "", false},
		{"file:///c%3A/a", "C:/a", "file:///C:/a", true},
		{"file:///C:/a", "C:/a", "file:///C:/a", true},
		{"file://wsl.localhost/Debian/a", "//wsl.localhost/Debian/a", "file://wsl.localhost/Debian/a", true},
	} {
		path := slashedPath(test.uri, test.windows)
		if back := slashedURI(path, test.windows); path != test.path || path != "" && back != test.back {
			t.Errorf("%s gave %q and then %s", test.uri, path, back)
		}
	}
}
