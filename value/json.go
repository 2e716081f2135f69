package value

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strconv"
)

// String returns v as JSON.
func (v Value) String() string { return string(v.appendJSON(nil)) }

// MarshalJSON writes v; Absent is written as null.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v Value) appendJSON(buffer []byte) []byte {
	switch v.kind {
	case Bool:
		return strconv.AppendBool(buffer, v.Bool())
	case Int:
		return strconv.AppendInt(buffer, v.n, 10)
	case String:
		return appendString(buffer, v.text)
	case List:
		buffer = append(buffer, '[')
		for i, item := range v.items {
			if i > 0 {
				buffer = append(buffer, ',')
			}
			buffer = appendString(buffer, item)
		}
		return append(buffer, ']')
	case Fraction, Other:
		return append(buffer, v.text...)
	case Absent, Null:
	}
	return append(buffer, "null"...)
}

func appendString(buffer []byte, text string) []byte {
	buffer, _ = jsontext.AppendQuote(buffer, text) // the error only reports that invalid UTF-8 was replaced
	return buffer
}

// UnmarshalJSON reads any JSON value.
func (v *Value) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, v) }

// UnmarshalJSONFrom reads the next JSON value. Text that is not UTF-8 is an error whatever the decoder allows.
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	if decoder.PeekKind() == jsontext.KindBeginArray {
		*v, err = readArray(decoder)
		return err
	}
	raw, err := decoder.ReadValue()
	switch kind := raw.Kind(); {
	case err != nil:
	case kind == jsontext.KindString:
		*v = Value{kind: String}
		v.text, err = unquote(raw)
	case kind == jsontext.KindNumber:
		*v, err = ofNumber(string(raw))
	case kind == jsontext.KindBeginObject:
		*v, err = ofCanonicalJSON(raw.Clone())
	case kind == jsontext.KindNull:
		*v = OfNull()
	default:
		*v = OfBool(kind == jsontext.KindTrue)
	}
	return err
}

func unquote(raw jsontext.Value) (string, error) {
	text, err := jsontext.AppendUnquote(make([]byte, 0, 64), raw)
	return string(text), err
}

func readString(decoder *jsontext.Decoder) (string, error) {
	raw, err := decoder.ReadValue()
	if err != nil {
		return "", err
	}
	return unquote(raw)
}

// readArray returns a List if every item is a string, and otherwise an Other.
func readArray(decoder *jsontext.Decoder) (Value, error) {
	_, err := decoder.ReadToken()
	items := []string{}
	for err == nil && decoder.PeekKind() == jsontext.KindString {
		var item string
		item, err = readString(decoder)
		items = append(items, item)
	}
	var mixed jsontext.Value
	for err == nil && decoder.PeekKind() != jsontext.KindEndArray {
		var item jsontext.Value
		item, err = decoder.ReadValue()
		mixed = append(append(mixed, ','), item...)
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	if err != nil || mixed == nil {
		return OfList(items...), err
	}
	if len(items) == 0 {
		mixed = mixed[1:]
	}
	list := OfList(items...).appendJSON(nil)
	return ofCanonicalJSON(slices.Concat(list[:len(list)-1], mixed, []byte("]")))
}

// ofCanonicalJSON returns an Other whose text is canonical, so that equal objects and arrays have equal text.
func ofCanonicalJSON(raw jsontext.Value) (Value, error) {
	err := raw.Format(jsontext.ReorderRawObjects(true))
	return Value{kind: Other, text: string(raw)}, err
}

// Object holds values by name. It has the JSON form of any other map, and reads and writes that with no reflection.
type Object map[string]Value

// MarshalJSON writes the members in the order of their names.
func (o Object) MarshalJSON() ([]byte, error) {
	names := slices.AppendSeq(make([]string, 0, len(o)), maps.Keys(o))
	slices.Sort(names)
	buffer := append(make([]byte, 0, 32*len(o)), '{')
	for i, name := range names {
		if i > 0 {
			buffer = append(buffer, ',')
		}
		buffer = o[name].appendJSON(append(appendString(buffer, name), ':'))
	}
	return append(buffer, '}'), nil
}

// UnmarshalJSONFrom replaces o with the next JSON object, or for null with nil.
func (o *Object) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*o = nil
	switch token, err := decoder.ReadToken(); {
	case err != nil, token.Kind() == jsontext.KindNull:
		return err
	case token.Kind() != jsontext.KindBeginObject:
		return errors.New("want an object")
	}
	for *o = (Object{}); decoder.PeekKind() != jsontext.KindEndObject; {
		var member Value
		name, err := readString(decoder)
		if err == nil {
			err = member.UnmarshalJSONFrom(decoder)
		}
		if err != nil {
			return err
		}
		(*o)[name] = member
	}
	_, err := decoder.ReadToken()
	return err
}
