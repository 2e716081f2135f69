// Package rumur builds and runs the checker that Rumur generates for a Murphi model. It needs rumur and gcc.
package rumur
