package report

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

func TestSARIFKeepsTheGravestResultsThatGitHubTakes(t *testing.T) {
	findings := slices.Repeat([]gate.Finding{{Rule: "r", Level: gate.LevelWarn, Message: "mild", Line: 1}}, maxResults+5)
	findings = append(findings, gate.Finding{Rule: "r", Level: gate.LevelDeny, Message: "grave {0}", Line: 2})
	var out bytes.Buffer
	var note string
	if err := SARIF(&out, Check{Result: gate.NewResult([]gate.File{gate.NewFile("a.py", findings)})}, func(n string) { note = n }); err != nil {
		t.Fatal(err)
	}
	var log struct {
		Runs []struct {
			Results []struct{ Message struct{ Text string } }
		}
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	if results := log.Runs[0].Results; len(results) != maxResults || results[0].Message.Text != "grave {{0}}" || !strings.Contains(note, "25006") {
		t.Errorf("got %d results, first %v, and the note %q", len(results), results[0], note)
	}
}
