package judge

import (
	"github.com/gate/gate/gate/internal/policy"
)

// Rule describes one rule, from its Rego metadata.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Level is the rule's usual level under this gate's profile and levels.
	Level Level `json:"level"`
	// Reason says why the rule exists.
	Reason string `json:"reason"`
	// Help says what to write instead, or which flag grants it.
	Help string `json:"help"`
	// Bad is Python that the rule objects to, and Good is Python that it accepts.
	Bad  string `json:"bad"`
	Good string `json:"good"`
	// Fixed says that nothing can lower the rule.
	Fixed bool `json:"fixed"`
}

// Rules lists the built-in rules and those of the loaded policies, ordered by id.
func (j *Judge) Rules() []Rule {
	all := j.engine.Rules()
	rules := make([]Rule, len(all))
	for i := range all {
		rules[i] = j.describe(&all[i])
	}
	return rules
}

// Rule returns the rule with an id. The error for an unknown id suggests the nearest.
func (j *Judge) Rule(id string) (Rule, error) {
	rule, err := j.engine.Find(id)
	if err != nil {
		return Rule{}, err
	}
	return j.describe(rule), nil
}

func (j *Judge) describe(rule *policy.Rule) Rule {
	return Rule{
		ID: rule.ID, Title: rule.Title, Level: Level(j.terms.levels.Of(rule, rule.Level)),
		Reason: rule.Reason, Help: rule.Help, Bad: rule.Bad, Good: rule.Good, Fixed: rule.Fixed,
	}
}
