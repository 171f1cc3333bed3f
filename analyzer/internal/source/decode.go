package source

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// Decode reads the bytes of a script as CPython does: as UTF-8, unless a
// coding line names another encoding. The file is never nil, so that an error can be shown in it.
func Decode(data string) (*File, *Error) {
	if len(data) > MaxSize {
		return New(""), TooLarge()
	}
	file := New(data)
	start, end := codingName(file.Text)
	if start == end {
		return checkUTF8(file, data)
	}
	name := file.Text[start:end]
	refuse := func(format string) (*File, *Error) {
		shown := &File{Text: strings.ToValidUTF8(file.Text, "?")}
		start, end := codingName(shown.Text)
		return shown, &Error{Start: start, End: end, Message: fmt.Sprintf(format, name[:min(len(name), 40)])}
	}
	codec, known := lookupEncoding(name)
	switch {
	case !known:
		return refuse("the encoding '%s' is not one that gate reads; save the file as UTF-8 and remove the coding line")
	case strings.HasPrefix(data, ByteOrderMark) && !isUTF8Spelling(name):
		return refuse("the file starts with UTF-8's byte order mark but declares the encoding '%s'; declare utf-8 or remove the coding line")
	case isOneOf(name, asciiNames) && strings.ContainsFunc(file.Text, func(r rune) bool { return r >= utf8.RuneSelf }):
		return refuse("the file declares the encoding '%s' but holds other characters; declare utf-8 or remove the coding line")
	case codec == nil:
		return checkUTF8(file, data)
	}
	return decodeWith(codec, name, data)
}

// DecodeUTF8 reads bytes that are UTF-8 whatever they declare. The file is never nil.
func DecodeUTF8(data string) (*File, *Error) {
	if len(data) > MaxSize {
		return New(""), TooLarge()
	}
	return checkUTF8(New(data), data)
}

// RefuseWide returns an error for UTF-16 and UTF-32, which Python does not read.
func RefuseWide(data string) *Error {
	var name string
	switch head := data[:min(len(data), 4)]; {
	case head == "\xff\xfe\x00\x00", head == "\x00\x00\xfe\xff":
		name = "UTF-32"
	case strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"),
		len(head) == 4 && (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0) && (head[0] == 0) != (head[1] == 0):
		name = "UTF-16"
	default:
		return nil
	}
	return &Error{Message: "the file is saved as " + name + ", which Python cannot read; save it as UTF-8"}
}

func checkUTF8(file *File, data string) (*File, *Error) {
	if err := RefuseWide(data); err != nil {
		return New(""), err
	}
	if utf8.ValidString(file.Text) {
		return file, nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(file.Text[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	message := fmt.Sprintf("byte 0x%02X is not valid UTF-8; save the file as UTF-8", file.Text[offset])
	return &File{Text: strings.ToValidUTF8(file.Text, replacement)}, &Error{Start: offset, End: offset + len(replacement), Message: message}
}

const replacement = string(utf8.RuneError)

func decodeWith(codec encoding.Encoding, name, data string) (*File, *Error) {
	decoded, err := codec.NewDecoder().String(data)
	if len(decoded) > MaxSize {
		return New(""), TooLarge()
	}
	file := &File{Text: NormalizeNewlines(decoded), encoding: codec}
	// x/text marks bytes that the encoding lacks, where Python refuses them.
	if offset := strings.Index(file.Text, replacement); offset >= 0 || err != nil {
		offset = max(offset, 0)
		message := fmt.Sprintf("this is not valid in the declared encoding '%s'; save the file as UTF-8 and remove the coding line", name)
		return file, &Error{Start: offset, End: min(offset+len(replacement), len(file.Text)), Message: message}
	}
	return file, nil
}

// codingName returns the range of the name in a coding line. That is a comment
// on the first line, or on the second if the first holds no code.
func codingName(text string) (start, end int) {
	offset := 0
	for range 2 {
		line, _, _ := strings.Cut(text[offset:], "\n")
		if code := strings.TrimLeft(line, " \t\f"); code != "" && code[0] != '#' {
			break
		}
		for rest, found := line, true; found; {
			if _, rest, found = strings.Cut(rest, "coding"); rest == "" || rest[0] != ':' && rest[0] != '=' {
				continue
			}
			name := strings.TrimLeft(rest[1:], " \t")
			if after := strings.TrimLeftFunc(name, isNameCharacter); len(after) < len(name) {
				return offset + len(line) - len(name), offset + len(line) - len(after)
			}
		}
		offset = min(offset+len(line)+1, len(text))
	}
	return 0, 0
}

func isNameCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_' || r == '.'
}
