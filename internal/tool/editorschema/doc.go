// Package editorschema turns the loader's description of a file, a [spec.Table], into a JSON Schema for TOML editors.
package editorschema
