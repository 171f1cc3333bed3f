// Package rego reads the text of policies. It parses and type-checks them, and works out which facts
// each rule reads. Users' policies take this path at every start, and the built-in ones take it when
// the index is generated.
package rego

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gate/gate/gate/internal/policy"
)

// Modules maps file names to parsed Rego.
type Modules map[string]*ast.Module

func isPolicyFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".rego") && !strings.HasSuffix(name, "_test.rego")
}

func (m Modules) parse(name string, text []byte) error {
	// PowerShell saves UTF-16 with a byte order mark.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	// To OPA a lone \r does not end a comment, which would hide the rules after it.
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	module, err := ast.ParseModuleWithOpts(name, source, ast.ParserOptions{ProcessAnnotation: true})
	if err != nil {
		// Much of what was written for conftest has the older syntax: deny[msg] { ... }.
		older := ast.ParserOptions{ProcessAnnotation: true, RegoVersion: ast.RegoV0}
		if module, _ = ast.ParseModuleWithOpts(name, source, older); module == nil {
			return regoError(err)
		}
	}
	m[name] = module
	return nil
}

// ParseFS parses the policy files below a folder, and puts prefix before their names.
func ParseFS(tree fs.FS, folder, prefix string) (Modules, error) {
	parsed := Modules{}
	return parsed, eachPolicyFile(tree, folder, func(name string, text []byte) error { return parsed.parse(prefix+name, text) })
}

func eachPolicyFile(tree fs.FS, folder string, visit func(name string, text []byte) error) error {
	return fs.WalkDir(tree, folder, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !isPolicyFile(name) {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		return visit(name, text)
	})
}

// InOrder lists the modules by file name.
func (m Modules) InOrder() []*ast.Module {
	var ordered []*ast.Module
	for _, name := range slices.Sorted(maps.Keys(m)) {
		ordered = append(ordered, m[name])
	}
	return ordered
}

// newCompiler refuses the built-in functions that would make a verdict depend on the network,
// the clock, chance or the machine.
func newCompiler(extra ...*ast.Builtin) *ast.Compiler {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(builtin *ast.Builtin) bool {
		return builtin.Nondeterministic || reachesOutside(builtin.Name)
	})
	capabilities.Builtins = append(capabilities.Builtins, extra...)
	return ast.NewCompiler().WithCapabilities(capabilities)
}

// reachesOutside names what OPA calls deterministic although it follows a schema's $ref, or reads
// the clock or the machine's time zones.
func reachesOutside(builtin string) bool {
	switch builtin {
	case "json.match_schema", "json.verify_schema",
		"crypto.x509.parse_and_verify_certificates", "crypto.x509.parse_and_verify_certificates_with_options",
		"time.add_date", "time.clock", "time.date", "time.diff", "time.format", "time.parse_ns", "time.weekday":
		return true
	}
	return false
}

func (m Modules) compile() (*ast.Compiler, error) {
	compiler := newCompiler()
	if compiler.Compile(m); compiler.Failed() {
		return nil, regoError(compiler.Errors)
	}
	return compiler, nil
}

// regoError words OPA's errors as "file:line: message", one after another.
func regoError(err error) error {
	all, ok := errors.AsType[ast.Errors](err)
	if one, isOne := errors.AsType[*ast.Error](err); !ok && isOne {
		all = ast.Errors{one}
	} else if !ok {
		return err
	}
	var each []error
	for _, e := range all {
		message := e.Message
		if name, ok := strings.CutPrefix(message, "undefined function "); ok && ast.BuiltinMap[name] != nil {
			message = "forbidden built-in function: " + name
		}
		// A pasted no-break space or curly quote cannot be seen in the line that OPA shows.
		if detail, ok := e.Details.(*ast.ParserErrorDetail); ok {
			if r, size := utf8.DecodeRuneInString(detail.Line[min(max(detail.Idx, 0), len(detail.Line)):]); size > 1 {
				message += fmt.Sprintf(" at the character %U, which Rego allows only within quotes", r)
			}
		}
		if e.Details != nil {
			message += "\n\t" + strings.Join(e.Details.Lines(), "\n\t")
		}
		each = append(each, policy.ErrorAt(e.Location, "%s", message))
	}
	return errors.Join(each...)
}

// inSourceOrder sorts rules and drops those that are only another's else branch.
func inSourceOrder(rules []*ast.Rule) []*ast.Rule {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule *ast.Rule) bool {
		return !slices.Contains(rule.Module.Rules, rule)
	})
	slices.SortFunc(rules, func(a, b *ast.Rule) int {
		return cmp.Or(strings.Compare(a.Location.File, b.Location.File), a.Location.Offset-b.Location.Offset)
	})
	return rules
}

// Reach adds the rules that node refers to, directly or not, to reached.
// It does not look inside those that follow rejects.
func Reach(compiler *ast.Compiler, node any, reached map[*ast.Rule]bool, follow func(*ast.Rule) bool) {
	ast.WalkRefs(node, func(ref ast.Ref) bool {
		for _, rule := range RulesAt(compiler, ref) {
			if !reached[rule] {
				if reached[rule] = true; follow(rule) {
					Reach(compiler, rule, reached, follow)
				}
			}
		}
		return false
	})
}

// packageNames returns the names in a package's path, after "data".
func packageNames(module *ast.Module) []string {
	var names []string
	for _, term := range module.Package.Path[1:] {
		names = append(names, string(term.Value.(ast.String)))
	}
	return names
}

// RuleID returns the id of a module whose package is gate.rules["id"].
func RuleID(module *ast.Module) (string, bool) {
	if names := packageNames(module); len(names) == 3 && names[0] == "gate" && names[1] == "rules" {
		return names[2], true
	}
	return "", false
}

// NameOf returns the first name in a rule's head.
func NameOf(rule *ast.Rule) string {
	return rule.Head.Ref()[0].String()
}

// AddsMember says whether rule has the form "name contains member if ...".
func AddsMember(rule *ast.Rule) bool {
	return rule.Head.RuleKind() == ast.MultiValue && len(rule.Head.Ref()) == 1
}

// Describe fills in a rule from the METADATA of its package, if module has any.
func Describe(rule *policy.Rule, module *ast.Module) error {
	for _, note := range module.Annotations {
		if note.Scope != "package" {
			continue
		}
		if err := decodeStrictly(note.Custom, rule); err != nil {
			return policy.ErrorAt(note.Location, "in the custom METADATA: %w", err)
		}
		rule.Title, rule.Reason = strings.TrimSpace(note.Title), strings.TrimSpace(note.Description)
		rule.Help = strings.TrimSpace(rule.Help)
		if rule.Level != "" && rule.Level != policy.Deny && rule.Level != policy.Warn {
			return policy.ErrorAt(note.Location, "the level in the METADATA is %q; it must be deny or warn", rule.Level)
		}
	}
	return nil
}

// decodeStrictly fills a struct from plain JSON values, and refuses a field that it lacks.
func decodeStrictly(plain, into any) error {
	text, err := json.Marshal(plain)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
