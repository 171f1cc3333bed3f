package driver

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"
)

// Values reach the driver in the oldest subset of Python's marshal format, which every version
// reads without importing anything.

type dict map[string]any

func (j Job) encode() []byte {
	mode := "script"
	switch {
	case j.Flush:
		mode = "flush"
	case j.Exit:
		mode = "exit"
	case j.Step:
		mode = "repl"
	case !j.Report && len(j.Modules) == 0 && j.Prelude == "" && j.Inputs == "" && len(j.Tools) == 0 && j.Module == "":
		mode = "bare"
	}
	modules := make([]any, len(j.Modules))
	for i, module := range j.Modules {
		modules[i] = []any{module.Name, module.Path, module.Text}
	}
	return appendValue(nil, dict{
		"mode": mode, "filename": j.Filename, "file": j.File, "text": j.Text, "argv": j.Argv,
		"folder": j.Folder, "modules": modules, "judged_at": strconv.FormatInt(j.JudgedAt, 10),
		"prelude": j.Prelude, "inputs": j.Inputs, "report": j.Report,
		"module": j.Module, "input_types": j.InputTypes, "tools": j.Tools, "ordered": j.Ordered,
		"watch": dict{
			"every_import": j.Watch.EveryImport, "every_path": j.Watch.EveryPath, "path_words": j.Watch.PathWords, "writable": j.Watch.Writable,
		},
		"max_result": min(j.MaxResult, MaxSize), "max_source": MaxSize,
		"installed": j.Trust.Installed, "exposed": j.Trust.Exposed, "read": j.Trust.Read,
		"workspace": j.Trust.Workspace, "stdin": j.Stdin, "was_interrupted": j.WasInterrupted,
	})
}

func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		if value {
			return append(out, 'T')
		}
		return append(out, 'F')
	case int:
		return appendHead(out, 'i', value)
	case []byte:
		return append(appendHead(out, 's', len(value)), value...)
	case string:
		value = surrogateEscape(value)
		return append(appendHead(out, 'u', len(value)), value...)
	case []string:
		return appendTuple(out, value)
	case []any:
		return appendTuple(out, value)
	case dict:
		out = append(out, '{')
		for key, item := range value {
			out = appendValue(appendValue(out, key), item)
		}
		return append(out, '0')
	}
	return append(out, 'N')
}

func appendHead(out []byte, kind byte, number int) []byte {
	return binary.LittleEndian.AppendUint32(append(out, kind), uint32(number))
}

func appendTuple[T any](out []byte, items []T) []byte {
	out = appendHead(out, '(', len(items))
	for _, item := range items {
		out = appendValue(out, item)
	}
	return out
}

// surrogateEscape spells each byte that is not UTF-8 as Python does in arguments and file names.
func surrogateEscape(raw string) string {
	if utf8.ValidString(raw) {
		return raw
	}
	var out []byte
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		if r == utf8.RuneError && size == 1 {
			out = append(out, 0xed, 0xb0|raw[0]>>6, 0x80|raw[0]&0x3f) // U+DC00 plus the byte
		} else {
			out = append(out, raw[:size]...)
		}
		raw = raw[size:]
	}
	return string(out)
}
