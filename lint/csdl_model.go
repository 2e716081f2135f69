package lint

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

const modelFile = "model.csdl.xml"

// dataModel is what an OData CSDL document says that a spec says too.
type dataModel struct {
	types     map[string]*entityType
	actions   map[string][]*boundAction // by the type that they are bound to
	served    map[string]bool           // the types of entity sets, singletons and containments
	isPartial bool                      // its directory has other CSDL documents
	missing   []string                  // the types that have a spec in its directory and are not in it
}

type document struct {
	XMLName xml.Name `xml:"Edmx"`
	Schemas []struct {
		Types      []*entityType  `xml:"EntityType"`
		Actions    []*boundAction `xml:"Action"`
		Sets       []typed        `xml:"EntityContainer>EntitySet"`
		Singletons []typed        `xml:"EntityContainer>Singleton"`
	} `xml:"DataServices>Schema"`
}

type typed struct {
	Type       qualified `xml:"Type,attr"`
	EntityType qualified `xml:"EntityType,attr"`
}

type entityType struct {
	annotated
	Keys []struct {
		Name string `xml:"Name,attr"`
	} `xml:"Key>PropertyRef"`
	Navigations []navigation `xml:"NavigationProperty"`
}

type navigation struct {
	Type        qualified `xml:"Type,attr"`
	Contains    bool      `xml:"ContainsTarget,attr"`
	Constraints []struct {
		Property   string `xml:"Property,attr"`
		Referenced string `xml:"ReferencedProperty,attr"`
	} `xml:"ReferentialConstraint"`
}

type boundAction struct {
	annotated
	IsBound    bool    `xml:"IsBound,attr"`
	Parameters []typed `xml:"Parameter"` // the first is the binding
}

type annotated struct {
	Name        string `xml:"Name,attr"`
	Annotations []struct {
		Term      string   `xml:"Term,attr"`
		Attribute string   `xml:"String,attr"`
		Element   []string `xml:"String"`
		Items     []string `xml:"Collection>String"`
	} `xml:"Annotation"`
}

// states returns the strings of a term of the state machine vocabulary, or nil.
func (a *annotated) states(term string) []string {
	for _, note := range a.Annotations {
		if strings.HasSuffix(note.Term, "StateMachine."+term) {
			return slices.DeleteFunc(slices.Concat(note.Items, note.Element, []string{note.Attribute}), func(s string) bool { return s == "" })
		}
	}
	return nil
}

// qualified is a type as CSDL writes it, such as Collection(Shop.Order).
type qualified string

func (q qualified) name() string {
	return strings.TrimSuffix(string(q[strings.LastIndexAny(string(q), ".(")+1:]), ")")
}

// readModel returns nil and no error if the directory has no model. With an error it gives the line, if it knows it.
func readModel(dir fs.FS, at *finding.Position) (*dataModel, error) {
	file, err := dir.Open(modelFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, spec.MaxFileSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > spec.MaxFileSize:
		return nil, fmt.Errorf("it is larger than %d MiB", spec.MaxFileSize>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it looks like UTF-16; save it as UTF-8")
	}
	var doc document
	decoder := xml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&doc); err != nil {
		at.Line, _ = decoder.InputPos()
		return nil, err
	}
	m := doc.index()
	documents, _ := fs.Glob(dir, "*.csdl.xml") // the pattern is valid
	m.isPartial = len(documents) > 1
	return m, nil
}

func (d *document) index() *dataModel {
	m := &dataModel{types: map[string]*entityType{}, actions: map[string][]*boundAction{}, served: map[string]bool{}}
	for _, schema := range d.Schemas {
		for _, t := range schema.Types {
			m.types[t.Name] = t
			for _, nav := range t.Navigations {
				m.served[nav.Type.name()] = m.served[nav.Type.name()] || nav.Contains
			}
		}
		for _, action := range schema.Actions {
			if action.IsBound && len(action.Parameters) > 0 {
				bound := action.Parameters[0].Type.name()
				m.actions[bound] = append(m.actions[bound], action)
			}
		}
		for _, set := range slices.Concat(schema.Sets, schema.Singletons) {
			m.served[(set.EntityType + set.Type).name()] = true
		}
	}
	return m
}
