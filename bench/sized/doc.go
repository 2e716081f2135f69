// Package sized writes an [App] that grows in one direction at a time, and times work in processor time. It needs Unix.
package sized
