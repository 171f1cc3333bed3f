package guard

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSettings is more than gate reads of a configuration file, and enough of a baseline to know it.
const maxSettings = 2 << 20

// MayHoldSettings reports whether a file's name is one under which gate's own settings are kept among other content.
func MayHoldSettings(name string, existed bool) bool {
	base := strings.ToLower(path.Base(name))
	return base == "pyproject.toml" || strings.Contains(base, "baseline") ||
		existed && (strings.HasSuffix(base, ".json") || strings.Contains(base, "gate"))
}

// Settings gives what a later gate would obey in a file: the [tool.gate] table of pyproject.toml, or all of a baseline.
// A change that alters it is set aside.
func Settings(name string, content Content) string {
	data, err := content.read(maxSettings)
	if err != nil {
		return ""
	}
	data = asText(data)
	if strings.EqualFold(path.Base(name), "pyproject.toml") {
		var file struct{ Tool struct{ Gate any } }
		if toml.Unmarshal(data, &file) != nil && strings.Contains(string(data), "tool.gate") {
			return string(data)
		} else if file.Tool.Gate == nil {
			return ""
		}
		return fmt.Sprintf("%#v", file.Tool.Gate)
	}
	var baseline struct {
		Version  int
		Findings []struct{ Fingerprint string }
	}
	// One that is too long, or has a merge conflict, is known by its fields.
	if json.Unmarshal(data, &baseline) == nil && baseline.Version > 0 && baseline.Findings != nil &&
		(len(baseline.Findings) == 0 || baseline.Findings[0].Fingerprint != "") ||
		strings.Contains(string(data), `"findings"`) && strings.Contains(string(data), `"fingerprint"`) {
		return fmt.Sprint(content.Size, string(data))
	}
	return ""
}

// gateFiles lists the policies and the baseline that a folder's configuration names, and the file that a link in place
// of its pyproject.toml leads to.
func gateFiles(dir string) (found []string) {
	type settings struct{ Policy, Baseline any }
	var own settings
	var project struct{ Tool struct{ Gate settings } }
	_ = toml.Unmarshal(readSmall(dir+"/gate.toml"), &own)
	_ = toml.Unmarshal(readSmall(dir+"/pyproject.toml"), &project)
	for _, value := range []any{own.Policy, own.Baseline, project.Tool.Gate.Policy, project.Tool.Gate.Baseline} {
		list, _ := value.([]any)
		for _, each := range append(list, value) {
			if name, _ := each.(string); name != "" {
				found = append(found, expand(strings.ReplaceAll(name, `\`, "/"), dir))
			}
		}
	}
	if _, err := os.Readlink(dir + "/pyproject.toml"); err == nil {
		found = append(found, dir+"/pyproject.toml")
	}
	return found
}

// readSmall gives the text of a settings file, or nothing.
func readSmall(name string) []byte {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := Content{info.Size(), func() (io.ReadCloser, error) { return os.Open(name) }}.read(maxSettings)
	return asText(data)
}

func asText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}
