package lsp

// fixes offers the fixes of the loader, on the lines of the range.
func (q *query) fixes() (any, error) {
	actions := []codeAction{}
	for i := range q.set.Findings {
		f := &q.set.Findings[i]
		if f.Fix == nil || f.File != q.path || f.Line-1 < q.Range.Start.Line || f.Line-1 > q.Range.End.Line {
			continue
		}
		actions = append(actions, codeAction{
			Title: "Change to " + f.Fix.Text, Kind: "quickfix", IsPreferred: true, Diagnostics: []diagnostic{q.diagnostic(f)},
			Edit: workspaceEdit{map[string][]textEdit{q.uri(f.Fix.File): {{q.rangeOf(f.Fix.Position), f.Fix.Text}}}},
		})
	}
	return actions, nil
}
