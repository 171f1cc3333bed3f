package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// GitHub prints one workflow command for each finding, which GitHub Actions shows as an annotation.
func GitHub(w io.Writer, check Check) error {
	checkout, err := findCheckout()
	if err != nil {
		return err
	}
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	file := func(path string) string {
		located, _ := checkout.locate(path)
		return property.Replace(Safe(located))
	}

	out := bufio.NewWriter(w)
	for _, judged := range check.Files {
		for _, note := range notesOf(judged.Path, judged.Findings) {
			fmt.Fprintf(out, "::%s file=%s,line=%d,endLine=%d", severity(note.Level), file(judged.Path), note.Line, note.EndLine)
			// GitHub drops an annotation that has columns and spans lines.
			if note.hasColumns && note.Line == note.EndLine {
				fmt.Fprintf(out, ",col=%d,endColumn=%d", note.Column, note.EndColumn)
			}
			message := strings.TrimSpace(Safe(note.Message) + "\n" + SafeLines(note.Help))
			fmt.Fprintf(out, ",title=gate %s::%s\n", property.Replace(Safe(note.Rule)), data.Replace(message))
		}
	}
	for _, failure := range check.Errors {
		fmt.Fprintf(out, "::error file=%s,title=gate::%s\n", file(failure.Path), data.Replace(Safe(failure.Message)))
	}
	return out.Flush()
}
