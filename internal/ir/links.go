package ir

import (
	"strings"
)

// ReferenceName returns the name of a link's reference: its field, `params.p`, or for a static one "=" and the id.
func ReferenceName(e *Entity, link LinkID) string {
	if node := e.Links[link]; node.Field != None {
		return e.Fields[node.Field].Name
	}
	if param := e.Links[link].Param; param != "" {
		return "params." + param
	}
	return "=" + e.Links[link].Static
}

// DefaultRecordID returns the id that generated traces and vectors give to the first record of a type.
func DefaultRecordID(e *Entity) string { return strings.ToLower(e.Name) + "-1" }
