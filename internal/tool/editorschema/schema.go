package editorschema

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/temper/temper/spec"
)

// Schema is the part of JSON Schema, draft 7, that a spec file needs. It encodes with encoding/json/v2.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Items       *Schema            `json:"items,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Additional  any                `json:"additionalProperties,omitzero"` // a *Schema, or false
	AllOf       []*Schema          `json:"allOf,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Not         *Schema            `json:"not,omitzero"`
	If          *Schema            `json:"if,omitzero"`
	Then        *Schema            `json:"then,omitzero"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`
}

// Of returns a schema that takes each file which the loader takes. It checks keys and the shapes of values, not names.
func Of(file *spec.Table) *Schema {
	defined := definitions{}
	root := defined.table(file)
	root.Draft, root.Definitions = "http://json-schema.org/draft-07/schema#", defined
	return root
}

// definitions holds each table once, under a name made from its title, since some tables hold themselves.
type definitions map[string]*Schema

func (d definitions) ref(t *spec.Table) *Schema {
	name := strings.Join(strings.FieldsFunc(t.Title, func(c rune) bool { return !unicode.IsLetter(c) }), "_")
	if _, begun := d[name]; !begun {
		d[name] = nil
		d[name] = d.table(t)
	}
	return &Schema{Ref: "#/definitions/" + name}
}

func (d definitions) table(t *spec.Table) *Schema {
	s := &Schema{Title: t.Title, Type: []string{"object"}, Properties: map[string]*Schema{}}
	if !t.Open {
		s.Additional = false
	}
	for i := range t.Keys {
		key := &t.Keys[i]
		property := d.value(key)
		if property.Description = key.Doc; key.Ignored {
			property.Description = "Has no effect: " + key.Doc + "."
		}
		if s.Properties[key.Name] = property; key.Required {
			s.Required = append(s.Required, key.Name)
		}
	}
	if len(t.Tags) > 0 {
		s.AllOf = append(s.AllOf, anyKey(t.Tags))
	}
	for i := range t.Variants {
		s.AllOf = append(s.AllOf, variant(t, &t.Variants[i]))
	}
	return s
}

// variant says which keys a table needs and may not have, if a tag picks v.
func variant(t *spec.Table, v *spec.Variant) *Schema {
	picked, then := &Schema{}, &Schema{Properties: map[string]*Schema{}}
	for _, tag := range t.Tags {
		picked.AnyOf = append(picked.AnyOf, &Schema{Required: []string{tag}, Properties: map[string]*Schema{tag: anyCase(v.Name)}})
	}
	for _, need := range v.Needs {
		then.AllOf = append(then.AllOf, anyKey(strings.Split(need, "|")))
	}
	for _, key := range t.Keys {
		if !t.Lenient && !v.Has(key.Name) && slices.ContainsFunc(t.Variants, func(other spec.Variant) bool { return other.Has(key.Name) }) {
			then.Properties[key.Name] = &Schema{Not: &Schema{}}
		}
	}
	return &Schema{If: picked, Then: then}
}

func anyKey(spellings []string) *Schema {
	if len(spellings) == 1 {
		return &Schema{Required: spellings}
	}
	s := &Schema{}
	for _, key := range spellings {
		s.AnyOf = append(s.AnyOf, &Schema{Required: []string{key}})
	}
	return s
}

// anyCase spells out both cases of each letter, since a schema's patterns have no flags.
func anyCase(words ...string) *Schema {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, c := range word {
			if unicode.IsLetter(c) {
				pattern.WriteString("[" + string(unicode.ToLower(c)) + string(unicode.ToUpper(c)) + "]")
			} else {
				pattern.WriteString(regexp.QuoteMeta(string(c)))
			}
		}
	}
	return &Schema{Type: []string{"string"}, Pattern: "^(" + pattern.String() + ")$"}
}

func (d definitions) value(key *spec.Key) *Schema {
	text := &Schema{Type: []string{"string", "number", "boolean"}}
	name := &Schema{Type: []string{"string"}, Pattern: `\S`}
	count := &Schema{Type: []string{"integer", "string"}, Minimum: new(0), Pattern: `^\s*(\+?[0-9]+|-0+)\s*$`}
	object := []string{"object"}
	switch key.Shape {
	case spec.TextShape:
		return text
	case spec.NameShape:
		if len(key.Values) > 0 { // editors offer the enum's values
			return &Schema{AnyOf: []*Schema{{Enum: key.Values}, anyCase(key.Values...)}}
		}
		return name
	case spec.CountShape:
		return count
	case spec.FlagShape:
		return &Schema{Type: []string{"boolean", "string"}, Pattern: "^(true|false)$"}
	case spec.NamesShape:
		return oneOrMany(name)
	case spec.TextMapShape:
		return &Schema{Type: object, Additional: text}
	case spec.CountMapShape:
		return &Schema{Type: object, Additional: count}
	case spec.AnyMapShape:
		return &Schema{Type: object}
	case spec.TableShape:
		return &Schema{AllOf: []*Schema{d.ref(key.Table)}} // draft 7 ignores a description beside a $ref
	case spec.TablesShape:
		s := oneOrMany(d.ref(key.Table))
		s.AnyOf = append(s.AnyOf, &Schema{Type: []string{"string"}, Pattern: `^\s*\[`})
		return s
	case spec.MixedShape:
		return oneOrMany(&Schema{AnyOf: []*Schema{{Type: []string{"string"}}, d.ref(key.Table)}})
	case spec.AnyShape:
	}
	return &Schema{}
}

func oneOrMany(item *Schema) *Schema {
	return &Schema{AnyOf: []*Schema{{Type: []string{"array"}, Items: item}, item}}
}
