package gate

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
func (g *Gate) Rules() []Rule {
	return nil
}
