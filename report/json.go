package report

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"slices"

	"github.com/temper/temper/finding"
)

type jsonReport struct {
	Verdict  finding.Verdict `json:"verdict"`
	Findings []jsonFinding   `json:"findings"`
	finding.Report
}

// jsonFinding puts a load error on the line of its key.
type jsonFinding struct {
	finding.Finding
	Within finding.Position `json:"within,omitzero"` // the exact position, if that is on a later line
}

func writeJSON(w io.Writer, r *finding.Report) error {
	document := jsonReport{Verdict: r.Verdict, Findings: make([]jsonFinding, len(r.Findings)), Report: *r}
	for i, f := range r.Findings {
		if f.Key.Line > 0 {
			document.Findings[i].Within, f.Position = f.Position, f.Key
		}
		document.Findings[i].Finding = f
	}
	return Encode(w, document)
}

// Encode writes v as indented JSON, as every command of temper does. It streams the output.
func Encode(w io.Writer, v any) error {
	err := json.MarshalWrite(&commandEscaper{out: w}, v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
}

// commandEscaper escapes "##[", which a CI runner takes for a command wherever it stands. In JSON it can stand only in a
// string, which keeps its value.
type commandEscaper struct {
	out  io.Writer
	tail []byte // the last two bytes written, since a write can end anywhere
}

func (e *commandEscaper) Write(p []byte) (int, error) {
	text := slices.Concat(e.tail, p)
	_, err := e.out.Write(bytes.ReplaceAll(text, []byte("##["), []byte(`##\u005b`))[len(e.tail):])
	e.tail = text[max(len(text)-2, 0):]
	return len(p), err
}
