package judge

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/policy"
)

// passedOn hands a name to a function that is too long to be walked again for an ordinary argument.
func passedOn(module, name string) Source {
	code := fmt.Sprintf("import %s\ndef apply(f, text):\n%s    return f(text)\napply(%[1]s.%[3]s, 'x')\n",
		module, strings.Repeat("    text = text.strip()\n", 40), name)
	return Source{Code: []byte(code)}
}

func judgeWithRego(t *testing.T, rego string) *Judge {
	return judgeWith(t, Options{Policies: []string{writeTree(t, t.TempDir(), map[string]string{"p.rego": strings.ReplaceAll(rego, "; ", "\n")})}})
}

func TestAUsersNamesAreFollowed(t *testing.T) {
	const found = `package main; deny contains {"msg": "no", "at": call.at} if {; `
	for name, rego := range map[string]string{
		"written out":  found + `some call in input.calls["pandas.read_sql"]; }`,
		"computed":     found + `some short in {"read_sql"}; some call in input.calls[concat(".", ["pandas", short])]; }`,
		"in a helper":  found + `some call in calls_of("pandas.read_sql"); }; calls_of(name) := input.calls[name]`,
		"in a scan":    found + `some name, calls in input.calls; name in readers; some call in calls; }; readers := {"pandas.read_sql"}`,
		"by the field": found + `call := input.calls[_][_]; call.name == "pandas.read_sql"; }`,
		"declared": "# METADATA; # custom: {vocabulary: {followed: [pandas.read_sql]}}; package gate.rules.policy; " +
			`deny contains {"msg": "no", "at": call.at} if {; call := input.calls[_][_]; endswith(call.name, "_sql"); }`,
	} {
		got := outline(checked(t, judgeWithRego(t, rego), passedOn("pandas", "read_sql")).Files[0])
		if !strings.HasSuffix(got, " deny policy") {
			t.Errorf("%s: got %q", name, got)
		}
	}
	unnamed := judgeWithRego(t, found+`call := input.calls[_][_]; endswith(call.name, "_sql"); }`)
	if got := outline(checked(t, unnamed, passedOn("pandas", "read_sql")).Files[0]); got != "" {
		t.Errorf("the call is found without the vocabulary, so this test shows nothing: %s", got)
	}
}

func TestADeclaredVocabularyAddsToTheBuiltInOne(t *testing.T) {
	j := judgeWithRego(t, `# METADATA
# custom:
#   vocabulary:
#     sources: {customers: [crm.export]}
#     sinks: [chat.post]
#     paths: {payroll: ["/srv/payroll/**"], sensitive: ["/srv/keys/**"]}
package gate.rules.p
deny contains {"msg": "leak", "at": flow.at} if some flow in input.flows.customers
warn contains {"msg": "pay", "at": file.at} if some file in input.files.payroll`)
	for code, expected := range map[string]string{
		"import crm, chat\nchat.post(str(crm.export()))": "2 deny p",
		"import crm, chat\nchat.post('hello')":           "",
		"open('/srv/payroll/june.csv')":                  "1 warn p",
		"open('/srv/keys/a')":                            "1 deny sensitive-path",
		"open('/etc/shadow')":                            "1 deny sensitive-path",
	} {
		if got := outline(checked(t, j, Source{Code: []byte(code), Workspace: "/srv"}).Files[0]); got != expected {
			t.Errorf("%q: got %q, want %q", code, got, expected)
		}
	}
}

func TestFollowingCommonNamesChangesNoFixture(t *testing.T) {
	j := judgeWithRego(t, `package main; deny contains "never" if {; input.calls[names[_]][_].at.line < 0; }; names := {
		"builtins.print", "builtins.len", "builtins.range", "builtins.open", "builtins.input", "builtins.getattr", "os", "os.path.join",
		"pandas", "pandas.read_csv", "pandas.DataFrame.to_sql", "numpy.zeros", "time.sleep", "pathlib.Path", "functools.partial"}`)
	eachFixture(t, func(t *testing.T, path string, content []byte) {
		if faults, err := j.TestFixture(t.Context(), path, content); err != nil || len(faults) > 0 {
			t.Error(faults, err)
		}
	})
}

// A field that the engine did not join would be accepted in a user's METADATA and then ignored.
func TestEveryPartOfAVocabularyIsJoined(t *testing.T) {
	var words facts.Vocabulary
	for _, part := range reflect.ValueOf(&words).Elem().Fields() {
		if part.Kind() == reflect.Map {
			part.Set(reflect.ValueOf(map[string][]string{"label": {"name"}}))
		} else {
			part.Set(reflect.ValueOf([]string{"name"}))
		}
	}
	if got := policy.New(&policy.Index{}, []policy.Rule{{Vocabulary: words}}, nil).Vocabulary(); !reflect.DeepEqual(got, words) {
		t.Errorf("got %+v, want %+v", got, words)
	}
}
