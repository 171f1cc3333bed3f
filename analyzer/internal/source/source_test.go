package source

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"empty":              {"", ""},
		"byte order mark":    {"\xef\xbb\xbfa\n", "a\n"},
		"line ends":          {"a\r\nb\rc\r\r\n", "a\nb\nc\n\n"},
		"mark and utf-8":     {"\xef\xbb\xbf# coding: UTF_8\né", "# coding: UTF_8\né"},
		"latin-1":            {"# -*- coding: latin-1 -*-\r\n\xe9\x80", "# -*- coding: latin-1 -*-\né\u0080"},
		"second line":        {"#!/bin/python\n# vim: fileencoding=cp1252\n\x80", "#!/bin/python\n# vim: fileencoding=cp1252\n€"},
		"after a blank":      {"\r#coding:koi8-r\r\xc1", "\n#coding:koi8-r\nа"},
		"emacs suffix":       {"# coding: latin-1-unix\n\xe9", "# coding: latin-1-unix\né"},
		"second coding":      {"# coding, coding: , coding=l1\n\xe9", "# coding, coding: , coding=l1\né"},
		"trail backslash":    {"# coding: shift_jis\n'\x95\x5c'", "# coding: shift_jis\n'表'"},
		"third line":         {"#\n#\n# coding: utf-7\n", "#\n#\n# coding: utf-7\n"},
		"after code":         {"a\n# coding: utf-7\n", "a\n# coding: utf-7\n"},
		"beside code":        {"a # coding: utf-7\n", "a # coding: utf-7\n"},
		"first of two lines": {"# coding: utf-8\n# coding: utf-7\n", "# coding: utf-8\n# coding: utf-7\n"},
	} {
		if file, err := Decode(c.data); err != nil || file.Text != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, file.Text, err, c.want)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, c := range []struct {
		data, message string
		line          int
	}{
		{"# coding: utf-7\n# +AAo-a", "'utf-7'", 1},
		{"#\xff\n# coding=unicode_escape\n", "'unicode_escape'", 2},
		{"# coding: cp037\n", "'cp037'", 1},
		{"# coding: iso2022_jp\n", "'iso2022_jp'", 1},
		{"# coding: utf-16\n", "'utf-16'", 1},
		{"\xff\xfea\x00", "UTF-16", 1},
		{"\xfe\xff\x00a", "UTF-16", 1},
		{"a\x00b\x00", "UTF-16", 1},
		{"\x00a\x00b", "UTF-16", 1},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "UTF-32", 1},
		{"a\r\n'\xe9'", "0xE9 is not valid UTF-8", 2},
		{"\xef\xbb\xbf# coding: latin-1\n", "byte order mark", 1},
		{"# coding: ascii\n'é'", "'ascii'", 1},
		{"# coding: cp1252\n\n'\x81'", "declared encoding 'cp1252'", 3},
		{strings.Repeat(" ", MaxSize+1), "16 MiB", 1},
	} {
		file, err := Decode(c.data)
		if err == nil {
			t.Errorf("%.40q was accepted", c.data)
			continue
		}
		if line, _ := file.Position(err.Start); !strings.Contains(err.Message, c.message) || line != c.line || err.Limit != (len(c.data) > MaxSize) {
			t.Errorf("%.40q: got %+v on line %d", c.data, *err, line)
		}
	}
}

func TestDecodedTextIgnoresItsCodingLine(t *testing.T) {
	const text = "# coding: latin-1\n'é'"
	if file, err := DecodeUTF8(text); err != nil || file.Text != text {
		t.Errorf("got %q, %v", file.Text, err)
	}
}

// Each name must be the encoding that Python means by it, as far as the upper bytes of both agree to exist.
func TestEncodingsArePythons(t *testing.T) {
	const script = `
import encodings.aliases, json
names = {*encodings.aliases.aliases, *encodings.aliases.aliases.values()}
samples = [bytes([0xE0]), bytes([0xE9]), bytes([0xD1]), bytes([0xB0, 0xA1]), bytes([0xC3, 0xA9])]
def read(name):
    try:
        return [sample.decode(name, "replace") for sample in samples]
    except (LookupError, UnicodeError):
        return []
print(json.dumps({name: read(name) for name in names}))`
	output, err := exec.Command("python3", "-c", script).Output()
	var readings map[string][]string
	if err != nil || json.Unmarshal(output, &readings) != nil {
		t.Fatalf("python3: %v", err)
	}
	compared := 0
	for name, texts := range readings {
		for i, want := range texts {
			header := "# coding: " + name + "\n"
			file, err := Decode(header + []string{"\xe0", "\xe9", "\xd1", "\xb0\xa1", "\xc3\xa9"}[i])
			if err != nil || strings.Contains(want, replacement) {
				continue
			}
			if compared++; file.Text != header+want {
				t.Errorf("%s: got %q, Python reads %q", name, file.Text[len(header):], want)
			}
		}
	}
	if compared < 400 {
		t.Errorf("compared only %d samples", compared)
	}
}

func TestPositions(t *testing.T) {
	// Lines of every length up to two blocks end at many different places in a block.
	lines := []string{"a", "", strings.Repeat("é😀b", 200)}
	for length := 0; length < 2*blockSize+3; length += 1 + length%7 {
		lines = append(lines, strings.Repeat("x", length), "é")
	}
	lines = append(lines, slices.Repeat([]string{""}, 2*blockSize)...)
	lines = append(lines, "last")
	file := New(strings.Join(lines, "\n"))
	line, column := 1, 1
	for offset, r := range file.Text + "$" {
		if gotLine, gotColumn := file.Position(offset); gotLine != line || gotColumn != column {
			t.Fatalf("offset %d is at %d:%d, want %d:%d", offset, gotLine, gotColumn, line, column)
		}
		if got := file.Offset(line, column); got != offset {
			t.Fatalf("%d:%d is at offset %d, want %d", line, column, got, offset)
		}
		if column++; r == '\n' {
			line, column = line+1, 1
		}
	}
	for n, want := range slices.Concat([]string{""}, lines, []string{""}) {
		if got := file.Line(n); got != want {
			t.Errorf("line %d is %q, want %q", n, got, want)
		}
	}
}

func TestEditKeepsTheOtherBytes(t *testing.T) {
	for _, c := range []struct{ data, want string }{
		{"a\nX\nb", "a\nY\nZ\nb"},
		{"\xef\xbb\xbfé\r\nb\nX\rc", "\xef\xbb\xbfé\r\nb\nY\r\nZ\rc"},
		{"# coding: latin-1\r\xe9X\xe9", "# coding: latin-1\r\xe9Y\rZ\xe9"},
		{"# coding: cp932\n\x87\x90X", ""}, // a second code for one character would come back as the first
	} {
		file, err := Decode(c.data)
		if err != nil {
			t.Fatal(err)
		}
		start := strings.Index(file.Text, "X")
		if got, ok := file.Edit([]byte(c.data), []Edit{{start, start + 1, "Y\nZ"}}); string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%q: got %q, %t; want %q", c.data, got, ok, c.want)
		}
	}
}
