package journal

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/temper/temper/host"
	"github.com/temper/temper/value"
)

// maxDepth is the limit of jsontext.
const maxDepth = 10_000

var (
	errSyntax   = errors.New("it is not JSON")
	errNoObject = errors.New("it is not a JSON object")
)

// decoder reads events token by token, with no reflection, and keeps its memory from one to the next.
type decoder struct {
	source bytes.Buffer
	in     jsontext.Decoder
	keys   []byte // of the members that are being read, outermost first
	err    error  // the first, of the current event
	// Unless they are nil, params and fields serve for one event after another.
	params, fields host.Values

	// Of the current line, if it is an envelope or a history of the Rust temper:
	eventType, actorID string
	history            []host.Event
}

func newReusingDecoder() *decoder { return &decoder{params: host.Values{}, fields: host.Values{}} }

// event reads a line into e. For a response of the history API it returns the events instead.
func (d *decoder) event(line []byte, e *host.Event) (history []host.Event, err error) {
	d.eventType, d.actorID, d.history = "", "", nil
	if err := d.read(line, e, true); err != nil {
		return nil, err
	}
	if d.history == nil || e.To != "" {
		return nil, cmp.Or(d.applyEnvelope(e), validateEvent(e))
	}
	if err := completeHistory(e, d.history); err != nil {
		return nil, err
	}
	return d.history, nil
}

// detail reads a stored [host.Detail].
func (d *decoder) detail(data []byte, e *host.Event) error { return d.read(data, e, false) }

func (d *decoder) read(data []byte, e *host.Event, whole bool) error {
	return d.object(data, func() {
		d.members(func(key []byte) {
			switch {
			case d.in.PeekKind() == jsontext.KindNull:
				d.raw()
			case whole:
				d.readMember(key, e)
			default:
				d.readDetailMember(key, &e.Detail)
			}
		})
	})
}

func (d *decoder) readMember(key []byte, e *host.Event) {
	if !d.readHeadMember(key, e) && !d.readUpstreamMember(key, e) {
		d.readDetailMember(key, &e.Detail)
	}
}

// storedFields reads the fields of a stored record.
func (d *decoder) storedFields(data []byte) (fields host.Values, err error) {
	err = d.object(data, func() { fields = d.values(d.fields) })
	return fields, err
}

// object lets read take the one object that data must be.
func (d *decoder) object(data []byte, read func()) error {
	d.source, d.err = *bytes.NewBuffer(data), errNoObject
	if d.in.Reset(&d.source); d.in.PeekKind() == jsontext.KindBeginObject {
		d.err = nil
		read()
	}
	if _, end := d.in.ReadToken(); d.err == nil && errors.Is(end, io.EOF) {
		return nil
	}
	// Broken JSON explains any other error.
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8")
	}
	switch syntax, broken := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(data, new(jsontext.Value))); {
	case !broken:
		return d.err
	case strings.Count(string(syntax.JSONPointer), "/") >= maxDepth:
		return fmt.Errorf("too-large: values may be nested %d deep", maxDepth)
	default:
		return fmt.Errorf("%w: %w, at byte %d", errSyntax, syntax.Err, syntax.ByteOffset)
	}
}

// members lets read take the value of each member of an object.
func (d *decoder) members(read func(key []byte)) {
	if token, err := d.in.ReadToken(); err != nil || token.Kind() != jsontext.KindBeginObject {
		d.err = errors.New("expected an object")
	}
	for outer := len(d.keys); d.err == nil && d.in.PeekKind() != jsontext.KindEndObject; d.keys = d.keys[:outer] {
		d.keys = append(d.keys, d.bytes()...)
		if read(d.keys[outer:]); d.err != nil {
			d.err = fmt.Errorf("%q: %w", d.keys[outer:], d.err)
		}
	}
	if d.err == nil {
		_, d.err = d.in.ReadToken()
	}
}

func (d *decoder) readHeadMember(key []byte, e *host.Event) bool {
	switch string(key) {
	case "entity", "entity_type":
		e.Entity = d.text()
	case "id", "entity_id":
		e.ID = d.text()
	case "action":
		e.Action = d.text()
	case "from_status", "from_state":
		e.From = d.text()
	case "to_status", "to_state":
		e.To = d.text()
	case "kind":
		e.Kind = host.EventKind(d.text())
	case "seq", "sequence_nr", "sequence":
		e.Seq = d.integer()
	case "tables":
		e.Tables = d.integer()
	case "timestamp":
		if e.At.UnmarshalText(d.bytes()) != nil {
			d.err = errors.New("expected an RFC 3339 time, such as 2027-01-05T09:00:00Z")
		}
	default:
		return false
	}
	return true
}

func (d *decoder) readDetailMember(key []byte, detail *host.Detail) {
	switch string(key) {
	case "params":
		detail.Params = d.values(d.params)
	case "fields":
		detail.Fields = d.values(d.fields)
	case "idempotency_key":
		detail.Key = d.text()
	case "spawned":
		detail.Spawned = d.texts()
	case "emitted":
		detail.Emitted = d.texts()
	case "cause":
		detail.Cause = host.Cause(d.text())
	case "name":
		detail.Name = d.text()
	case "error":
		detail.Error = d.text()
	case "reason":
		detail.Reason = d.text()
	case "source":
		d.err = json.UnmarshalDecode(&d.in, &detail.Source)
	case "target":
		d.err = json.UnmarshalDecode(&d.in, &detail.Target)
	case "drop_ok":
		d.err = json.UnmarshalDecode(&d.in, &detail.DropOK)
	case "erased":
		detail.Erased = d.texts()
	case "caller":
		d.err = json.UnmarshalDecode(&d.in, &detail.Caller)
	default:
		d.raw()
	}
}

func (d *decoder) raw() jsontext.Value {
	raw, err := d.in.ReadValue()
	if err != nil {
		d.err = err
	}
	return raw
}

func (d *decoder) integer() int64 {
	n, err := strconv.ParseInt(string(d.raw()), 10, 64)
	if err != nil {
		d.err = errors.New("expected a whole number, with no quotes or point")
	}
	return n
}

// bytes reads a string, which lasts until the next read.
func (d *decoder) bytes() []byte {
	raw := d.raw()
	if len(raw) > 0 && raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		d.err = errors.New("expected a string")
	}
	return text
}

func (d *decoder) text() string { return string(d.bytes()) }

func (d *decoder) texts() []string {
	var list value.Value
	if list.UnmarshalJSONFrom(&d.in) != nil || list.Kind() != value.List {
		d.err = errors.New("expected an array of strings")
	}
	return list.Items()
}

// values reads an object into a map, or if that is nil into a new one. An empty object gives nil.
func (d *decoder) values(into host.Values) host.Values {
	clear(into)
	d.members(func(name []byte) {
		if into == nil {
			into = host.Values{}
		}
		var v value.Value
		d.err = v.UnmarshalJSONFrom(&d.in)
		into[string(name)] = v
	})
	if len(into) == 0 {
		return nil
	}
	return into
}
