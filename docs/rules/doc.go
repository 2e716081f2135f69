// Package rules embeds the page of each rule, for temper explain and for SARIF. [Page] is its one function.
//
// A page is NAME.md. It has the heading "# NAME" and some prose; under "## Example", each file of a specs directory as
// a code block whose first line is "```toml FILE"; and under "## Fix", prose and "```diff FILE" blocks that fix them.
// A test checks that temper verify reports the rule for the example, and no error and not that rule after the fix.
// The example of a rule of temper diff is an old spec and a diff block that gives the new one, and its fix is prose.
package rules
