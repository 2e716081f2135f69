package editorschema

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/temper/temper/spec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func asJSON(v any) any { return must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(v))))) }

// validator also holds the schema to the meta-schema of its draft.
func validator(t *testing.T, file *spec.Table) func(text []byte) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", asJSON(Of(file))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("schema.json"))
	return func(text []byte) error {
		var document map[string]any
		if err := toml.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(asJSON(document))
	}
}

func TestRealFilesAreValid(t *testing.T) {
	const corpus = "../../../../shared/corpus/*/*/"
	for pattern, file := range map[string]*spec.Table{
		"../../../specs/*.ioa.toml": spec.FileSchema, "../migrate/testdata/*.toml": spec.FileSchema,
		corpus + "*.ioa.toml": spec.FileSchema, corpus + "cross-invariants.toml": spec.CrossInvariantsSchema,
	} {
		t.Run(pattern, func(t *testing.T) {
			paths, validate := must(filepath.Glob(pattern)), validator(t, file)
			if len(paths) == 0 && strings.HasPrefix(pattern, corpus) {
				t.Skip("the corpus is not beside this clone")
			} else if len(paths) == 0 {
				t.Fatal("no such file")
			}
			for _, path := range paths {
				if err := validate(must(os.ReadFile(path))); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		})
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	const head = "[automaton]\nname = 'A'\nstates = ['S']\ninitial = 'S'\n[[state]]\nname = 'n'\ntype = 'counter'\n[[action]]\nname = 'Go'\n"
	const reaction = "[[action.triggers]]\nname = 't'\nkind = 'entity'\ntarget_entity = 'A'\ntarget_action = 'Go'\n"
	validate := validator(t, spec.FileSchema)
	for tail, valid := range map[string]bool{
		"guard = 'n > 0'":               true,
		"guarb = 'n > 0'":               false,
		"[[invariants]]":                false,
		"[[invariant]]":                 false,
		"kind = 'INPUT'":                true,
		"kind = 'inputs'":               false,
		"from = 'S'":                    true,
		"from = [1]":                    false,
		"to = ' '":                      false,
		"record_parent_event = 'false'": true,
		"record_parent_event = 'no'":    false,
		"guard = [{type = 'min_count', var = 'n', min = '1'}]":                                                              true,
		"guard = [{type = 'min_count', var = 'n', min = -1}]":                                                               false,
		"guard = [{type = 'min_count', var = 'n', max = 1}]":                                                                false,
		"guard = [{type = 'min_count'}]":                                                                                    false,
		"guard = [{var = 'n'}]":                                                                                             false,
		reaction + "resolve_target = {type = 'field', id_field = 'f'}":                                                      true,
		reaction + "resolve_target = {kind = 'field'}":                                                                      false,
		reaction + "resolve_target = {kind = 'same_id'}\nmodule = 'm'":                                                      true,
		reaction + "resolve_target = {kind = 'same_id'}\nguard = {type = 'not', guard = {type = 'bool_true', field = 'f'}}": true,
		reaction + "resolve_target = {kind = 'same_id'}\nguard = {type = 'not', guard = {type = 'bool_true', feild = 'f'}}": false,
		"[[integration]]\nname = 'i'\nanything = 1":                                                                         true,
	} {
		text := []byte(head + tail)
		loads := len(spec.LoadSources(map[string][]byte{"a.ioa.toml": text}).Entities) == 1
		if err := validate(text); (err == nil) != valid || loads != valid {
			t.Errorf("%s\nwant valid: %v; loads: %v; schema: %v", tail, valid, loads, err)
		}
	}
}
