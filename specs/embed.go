// Package specs holds the bike-share app, the example that passes, for programs that embed it.
package specs

import "embed"

// Files is the app's spec files.
//
//go:embed *.ioa.toml
var Files embed.FS
