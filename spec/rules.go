package spec

import "github.com/temper/temper/finding"

var (
	syntax        = rule("syntax", finding.Error, "A file is not valid TOML, or a condition or an effect does not parse.")
	unknownKey    = rule("unknown-key", finding.Error, "A table or a key is not part of the spec language.")
	missingKey    = rule("missing-key", finding.Error, "A table lacks a key that it needs.")
	badValue      = rule("bad-value", finding.Error, "A key has a value that it cannot take.")
	unknownName   = rule("unknown-name", finding.Error, "A state, variable, parameter, action or entity type is not declared.")
	duplicateName = rule("duplicate-name", finding.Error, "Two things have a name that only one may have.")
	typeMismatch  = rule("type-mismatch", finding.Error, "A condition or an effect uses a value as a type that it is not.")
	tooLarge      = rule("too-large", finding.Error, "The input is past a limit on size or nesting.")

	nonportable    = rule("nonportable", finding.Warning, "The text is read as it was meant, but the Rust temper reads it otherwise.")
	ignoredKey     = rule("ignored-key", finding.Warning, "A key has no effect where it stands.")
	unknownType    = rule("unknown-type", finding.Warning, "A condition reads a record of a type that is not loaded.")
	implicitEffect = rule("implicit-effect", finding.Warning, "An action changes counters only because of its name.")

	// The verifier lists this rule, since it reports all other cases of it.
	undecided = rule("undecided", finding.Undecided, "")
)

// Rules lists the errors and warnings that loading can give.
var Rules = []*finding.Rule{
	syntax, unknownKey, missingKey, badValue, unknownName, duplicateName, typeMismatch, tooLarge,
	nonportable, ignoredKey, unknownType, implicitEffect,
}

func rule(name string, severity finding.Severity, summary string) *finding.Rule {
	return &finding.Rule{Name: name, Severity: severity, Summary: summary}
}
