package generate

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/gate/gate/gate/internal/policy"
)

const pageIntroduction = `<!-- Generated from the Rego in policies/ by "go generate ./policies". -->
# Rules

` + "`gate rules` prints this list and `gate rules ID` explains one rule. " + `The level is the rule's usual one
under the default profile; some rules warn of their milder cases and deny the rest. To add rules of your own, see
[policies.md](policies.md). To change a level, see [configuration.md](configuration.md).

| Rule | Level | Fires on |
|---|---|---|
`

func rulesPage(index *policy.Index) []byte {
	page := bytes.NewBufferString(pageIntroduction)
	for _, rule := range index.Rules {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s | %s |\n", rule.ID, rule.Level, prose(rule.Title))
	}
	page.WriteString("\n## Profiles\n\n| Profile | Grants | Warnings | Silenced rules | Rules that only warn | Allowed imports |\n|---|---|---|---|---|---|\n")
	for _, p := range index.Profiles {
		warnings := "warn"
		if p.WarningsDeny {
			warnings = "deny"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s | %s | %s |\n",
			p.Name, list(p.Grants, "none"), warnings, list(p.Silenced, "none"), list(p.Lowered, "none"), list(p.AllowedImports, "any"))
	}
	for _, rule := range index.Rules {
		fmt.Fprintf(page, "\n## %s\n\n**%s.** %s\n\n%s\n\nLevel: %s.", rule.ID, prose(rule.Title), prose(rule.Reason), prose(rule.Help), rule.Level)
		if rule.Fixed {
			page.WriteString(" No flag, waiver or baseline lowers it.")
		}
		if len(rule.Supersedes) > 0 {
			fmt.Fprintf(page, " Where it fires, it replaces %s.", list(rule.Supersedes, ""))
		}
		// Python fences would make gate find fault with its own manual.
		fmt.Fprintf(page, "\n\n```text\n# Flagged\n%s\n\n# Accepted\n%s\n```\n", strings.TrimSpace(rule.Bad), strings.TrimSpace(rule.Good))
	}
	return page.Bytes()
}

func list(names []string, ifEmpty string) string {
	if len(names) == 0 {
		return ifEmpty
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

// prose keeps names such as __import__ from being read as Markdown.
func prose(text string) string {
	return strings.NewReplacer("__", `\_\_`, "*", `\*`, "<", `\<`, "|", `\|`).Replace(text)
}
