package installed

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/gate/gate/gate/internal/pattern"
	"github.com/gate/gate/runner"
)

const (
	headerStart   = "# /// script"
	maxHeaderSize = 64 << 10
)

var (
	requirement = pattern.Lazy(`^\s*([\w.-]+)\s*(?:\[[^\]]*\])?\s*\(?([^@)]*)`)
	clause      = pattern.Lazy(`^\s*([<>=!~]=?)=?\s*v?(\d[\d.]*)(\*?)`)
	release     = pattern.Lazy(`^\d+(?:\.\d+)*`)
)

// Unmet names what the script's PEP 723 header asks for and the interpreter lacks. It leaves alone a dependency
// with an environment marker, and compares versions by their release numbers.
func Unmet(script, pythonVersion string, folders []string) []runner.Advice {
	text, found := header(script)
	if !found {
		return nil
	}
	var wanted struct {
		Python       string   `toml:"requires-python"`
		Dependencies []string `toml:"dependencies"`
	}
	if err := toml.Unmarshal([]byte(text), &wanted); err != nil {
		return []runner.Advice{{Kind: runner.Warning, Cause: "the script's PEP 723 header cannot be read: " + err.Error()}}
	}
	var unmet []string
	if !satisfies(pythonVersion, wanted.Python) {
		unmet = append(unmet, fmt.Sprintf("Python %.40q (this is %s)", wanted.Python, pythonVersion))
	}
	versions := read(folders).versions
	for _, dependency := range wanted.Dependencies {
		parts := requirement().FindStringSubmatch(dependency)
		if parts == nil || strings.Contains(dependency, ";") || len(unmet) == maxListed {
			continue
		}
		if version, present := versions[normalise(parts[1])]; !present {
			unmet = append(unmet, fmt.Sprintf("%.80q (not installed)", dependency))
		} else if version != "" && !satisfies(version, parts[2]) {
			unmet = append(unmet, fmt.Sprintf("%.80q (%s is installed)", dependency, version))
		}
	}
	if unmet == nil {
		return nil
	}
	return []runner.Advice{{
		Kind: runner.Warning, Cause: "the script's PEP 723 header asks for " + strings.Join(unmet, ", "),
		Remedy: "nothing can be installed in the sandbox, so it runs with what is there",
	}}
}

// header returns the TOML of the script's metadata block.
func header(script string) (text string, found bool) {
	if !strings.Contains(script, headerStart) {
		return "", false
	}
	var block strings.Builder
	inside := false
	for line := range strings.Lines(script) {
		switch line = strings.TrimRight(line, " \t\r\n"); {
		case !inside:
			inside = line == headerStart
		case line == "# ///":
			return block.String(), true
		case !strings.HasPrefix(line, "#") || block.Len() > maxHeaderSize:
			return "", false
		default:
			block.WriteString(line[1:] + "\n")
		}
	}
	return "", false
}

func satisfies(version, specifier string) bool {
	for text := range strings.SplitSeq(specifier, ",") {
		parts := clause().FindStringSubmatch(text)
		if parts == nil {
			continue
		}
		operator, have, want := parts[1], numbers(version), numbers(parts[2])
		width, shared := max(len(have), len(want)), len(want)
		have, want = append(have, make([]int, width-len(have))...), append(want, make([]int, width-len(want))...)
		if parts[3] == "*" {
			have, want = have[:shared], want[:shared]
		}
		order := slices.Compare(have, want)
		compatible := order >= 0 && slices.Equal(have[:shared-1], want[:shared-1])
		if !map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0, "~=": compatible}[operator] {
			return false
		}
	}
	return true
}

func numbers(version string) (parts []int) {
	for digits := range strings.SplitSeq(release().FindString(version), ".") {
		number, _ := strconv.Atoi(digits)
		parts = append(parts, number)
	}
	return parts
}
