package finding

// Rule is one kind of finding. Each package that reports findings lists its rules in a variable named Rules.
type Rule struct {
	Name     string
	Severity Severity
	Summary  string // one sentence
	OptIn    bool   // its findings are left out unless temper.toml gives the rule a severity
}

// At returns a finding of this rule.
func (r *Rule) At(position Position, entity, name, message string) Finding {
	return Finding{Rule: r.Name, Severity: r.Severity, Entity: entity, Name: name, Position: position, Message: message}
}
