package lsp

import "encoding/json/jsontext"

// The parts of LSP 3.17 that the server uses, under the names that the specification gives them.

// position counts from 0. Character counts UTF-16 code units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string    `json:"uri"`
	Range textRange `json:"range"`
}

// params holds the parameters of every method. Each method has some of them.
type params struct {
	ID           jsontext.Value `json:"id"` // of the request to cancel
	Capabilities struct {
		TextDocument struct {
			CodeAction struct {
				CodeActionLiteralSupport *struct{} `json:"codeActionLiteralSupport"`
			} `json:"codeAction"`
		} `json:"textDocument"`
	} `json:"capabilities"`
	TextDocument struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *textRange `json:"range"`
		Text  string     `json:"text"`
	} `json:"contentChanges"`
	Position position  `json:"position"`
	Range    textRange `json:"range"`
	NewName  string    `json:"newName"`
	Context  struct {
		IncludeDeclaration bool `json:"includeDeclaration"`
	} `json:"context"`
}

// The severities of a diagnostic, which are also the types of a message.
const (
	severityError = iota + 1
	severityWarning
	severityInformation
)

type diagnostic struct {
	Range    textRange `json:"range"`
	Severity int       `json:"severity"`
	Code     string    `json:"code,omitzero"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
}

type publishDiagnosticsParams struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitzero"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type showMessageParams struct {
	Type    int    `json:"type"`
	Message string `json:"message"`
}

type textEdit struct {
	Range   textRange `json:"range"`
	NewText string    `json:"newText"`
}

type workspaceEdit struct {
	Changes map[string][]textEdit `json:"changes"`
}

type codeAction struct {
	Title       string        `json:"title"`
	Kind        string        `json:"kind"`
	Diagnostics []diagnostic  `json:"diagnostics"`
	IsPreferred bool          `json:"isPreferred"`
	Edit        workspaceEdit `json:"edit"`
}

type markupContent struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type hover struct {
	Contents markupContent `json:"contents"`
	Range    *textRange    `json:"range,omitzero"`
}

// itemKind has only the kinds up to 18, which every editor knows.
type itemKind int

const (
	methodItem   itemKind = 2
	fieldItem    itemKind = 5
	variableItem itemKind = 6
	classItem    itemKind = 7
	propertyItem itemKind = 10
	valueItem    itemKind = 12
	enumItem     itemKind = 13
	keywordItem  itemKind = 14
)

type completionItem struct {
	Label  string   `json:"label"`
	Kind   itemKind `json:"kind"`
	Detail string   `json:"detail,omitzero"`
}

// capabilitiesFor asks for the whole text on each change. It offers quick fixes only to an editor that takes edits in them.
func capabilitiesFor(supportsCodeActions bool) jsontext.Value {
	fixes := "false"
	if supportsCodeActions {
		fixes = `{"codeActionKinds": ["quickfix"]}`
	}
	return jsontext.Value(`{
		"textDocumentSync": {"openClose": true, "change": 1, "save": true},
		"completionProvider": {"triggerCharacters": ["\"", "'", ".", "["]},
		"hoverProvider": true,
		"definitionProvider": true,
		"referencesProvider": true,
		"renameProvider": true,
		"codeActionProvider": ` + fixes + `}`)
}

type initializeResult struct {
	Capabilities jsontext.Value `json:"capabilities"`
	ServerInfo   serverInfo     `json:"serverInfo"`
}

type serverInfo struct {
	Name    string `json:"name"`
	Version string `json:"version,omitzero"`
}
