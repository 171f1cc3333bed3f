package hook

import (
	"slices"
	"strings"
)

// patch reads the input of apply_patch: a section for each file, whose lines start with "+", "-" or a space.
func (f *finder) patch(in arguments) error {
	for _, section := range splitBefore(strings.Split(plainLines(in.Command), "\n"), isFileHeader) {
		header, name, _ := strings.Cut(strings.TrimSpace(section[0]), ": ")
		from, body := f.absolute(name), section[1:]
		to := from
		if len(body) > 0 && strings.HasPrefix(body[0], "*** Move to: ") {
			to, body = f.absolute(strings.TrimSpace(strings.TrimPrefix(body[0], "*** Move to: "))), body[1:]
		}
		switch header {
		case "*** Add File":
			f.store(to, strings.Join(side(body, "+"), "\n")+"\n", nil)
		case "*** Update File":
			if err := f.change(from, to, func(text string) (string, bool) { return applyHunks(text, body) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func isFileHeader(line string) bool {
	return strings.HasPrefix(line, "*** ") && !strings.HasPrefix(line, "*** Move to") && !strings.HasPrefix(line, "*** End of File")
}

// splitBefore starts a new group at each line that matches. No group is empty.
func splitBefore(lines []string, starts func(string) bool) (groups [][]string) {
	for i, line := range lines {
		if i == 0 || starts(line) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], line)
	}
	return groups
}

// side returns a hunk's lines as they are before it, for the sign "-", or after it, for "+".
func side(hunk []string, sign string) (lines []string) {
	for _, line := range hunk {
		if line == "" || line[:1] == sign || line[0] == ' ' {
			lines = append(lines, line[min(len(line), 1):])
		}
	}
	return lines
}

func applyHunks(text string, body []string) (string, bool) {
	rest := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	var done, appended []string
	for _, hunk := range splitBefore(body, func(line string) bool { return strings.HasPrefix(line, "@@") }) {
		if heading, ok := strings.CutPrefix(hunk[0], "@@ "); ok {
			at := findLines(rest, []string{heading}) + 1
			done, rest = append(done, rest[:at]...), rest[at:]
		}
		for len(hunk) > 1 && hunk[len(hunk)-1] == "" {
			hunk = hunk[:len(hunk)-1]
		}
		old := side(hunk, "-")
		if len(old) == 0 {
			appended = append(appended, side(hunk, "+")...)
			continue
		}
		at := findLines(rest, old)
		if at < 0 {
			return "", false
		}
		done, rest = append(append(done, rest[:at]...), side(hunk, "+")...), rest[at+len(old):]
	}
	return strings.Join(slices.Concat(done, rest, appended), "\n") + "\n", true
}

// findLines prefers an exact match to one that differs in white space at the ends of lines, as the tool does.
func findLines(lines, wanted []string) int {
	for _, trim := range []func(string) string{func(line string) string { return line }, strings.TrimSpace} {
		for at := range len(lines) - len(wanted) + 1 {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, func(a, b string) bool { return trim(a) == trim(b) }) {
				return at
			}
		}
	}
	return -1
}
