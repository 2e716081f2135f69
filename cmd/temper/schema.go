package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/editorschema"
	"github.com/temper/temper/spec"
)

func init() { register(schemaCommand) }

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print a JSON Schema of *.ioa.toml files, for TOML editors",
		Example: "  temper schema > ioa.schema.json",
		Args:    cobra.NoArgs,
	}
	cross := cmd.Flags().Bool("cross-invariants", false, "print the schema of cross-invariants.toml instead")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		file := spec.FileSchema
		if *cross {
			file = spec.CrossInvariantsSchema
		}
		encoder := jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.WithIndent("  "))
		return json.MarshalEncode(encoder, editorschema.Of(file), json.Deterministic(true))
	}
	return cmd
}
