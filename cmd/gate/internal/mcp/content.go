package mcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gate/gate/gate"
)

// An answer goes whole into a model's context, which holds far less than a run may produce.
const (
	maxText       = 64 << 10 // bytes of each stream, and of the value
	maxImages     = 16
	maxImageBytes = 4 << 20 // all images together
	maxListed     = 100     // findings per file, files and changes
)

// answer puts gate's own words first, and each thing that the program produced in a labelled block
// of its own. The structured content is the JSON result, cut to the same bounds and without file data.
func answer(result *gate.Result, err error) (*sdk.CallToolResult, any, error) {
	if err != nil {
		return nil, nil, fmt.Errorf("gate itself failed: %w", err)
	}
	reply := &sdk.CallToolResult{
		Content:           []sdk.Content{text(result.Feedback)},
		StructuredContent: result,
		IsError:           result.Verdict != gate.Allow && result.Verdict != gate.Warn,
	}
	for i := range result.Files {
		result.Files[i].Findings = first(result.Files[i].Findings)
	}
	if run := result.Run; run != nil {
		reply.IsError = run.Status != gate.StatusExited || run.ExitCode != 0
		reply.Content = append(reply.Content, produced(run)...)
	}
	return reply, nil, nil
}

// produced gives a block to each thing that a run produced, and cuts the run to the same bounds.
func produced(run *gate.Run) (content []sdk.Content) {
	pictures, summary := images(run.Files), listFiles(run.Files)
	shorten(run)
	for _, block := range [][2]string{
		{"stdout", run.Stdout}, {"stderr", run.Stderr}, {"value", run.ValueRepr}, {"files", summary},
	} {
		if block[1] != "" {
			content = append(content, text(block[0]+":\n"+block[1]))
		}
	}
	return append(content, pictures...)
}

func text(content string) sdk.Content { return &sdk.TextContent{Text: content} }

func first[T any](list []T) []T { return list[:min(len(list), maxListed)] }

func shorten(run *gate.Run) {
	run.Stdout, run.Stderr, run.ValueRepr = clip(run.Stdout), clip(run.Stderr), clip(run.ValueRepr)
	if len(run.Value) > maxText {
		run.Value, _ = json.Marshal(run.ValueRepr) // a string always has a JSON form
	}
	if run.Exception != nil {
		run.Exception.Message = clip(run.Exception.Message)
	}
	run.Files, run.Changes, run.SetAside = first(run.Files), first(run.Changes), first(run.SetAside)
	for i := range run.Files {
		run.Files[i].Data = nil
	}
}

// clip keeps both ends, since a header is at the start and a traceback at the end.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	head, tail := text[:maxText/2], text[len(text)-maxText/2:]
	return fmt.Sprintf("%s\n[gate: %d bytes left out; print less, or write to a file]\n%s",
		strings.ToValidUTF8(head, ""), len(text)-maxText, strings.ToValidUTF8(tail, ""))
}

func listFiles(files []gate.ProducedFile) string {
	var lines []string
	for _, file := range first(files) {
		if !file.Figure {
			lines = append(lines, fmt.Sprintf("%q (%d bytes)", file.Path, file.Size))
		}
	}
	if len(files) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(files)-maxListed))
	}
	return strings.Join(lines, "\n")
}

// images goes by content and not by name, since a model's API refuses a whole conversation
// that holds one mislabelled image.
func images(files []gate.ProducedFile) []sdk.Content {
	var content []sdk.Content
	room, omitted := maxImageBytes, 0
	for _, file := range files {
		switch kind := http.DetectContentType(file.Data); kind {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			if len(content) == maxImages || len(file.Data) > room {
				omitted++
				continue
			}
			room -= len(file.Data)
			content = append(content, &sdk.ImageContent{Data: file.Data, MIMEType: kind})
		}
	}
	if omitted > 0 {
		content = append(content, text(fmt.Sprintf("Images left out: %d. One call returns at most %d, and %d MiB in all.",
			omitted, maxImages, maxImageBytes>>20)))
	}
	return content
}
