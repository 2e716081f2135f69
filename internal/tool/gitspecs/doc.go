// Package gitspecs reads specs as a git revision has them, and touches neither the work tree nor the index. See [Load].
package gitspecs
