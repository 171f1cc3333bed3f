package session

import "unicode/utf8"

// Output is a piece of what the code printed. It never ends within a character.
type Output struct {
	// Stream is "stdout" or "stderr".
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

// transcript joins stdout and stderr in the order in which they were written, and passes each piece on.
type transcript struct {
	listener func(Output) // may be nil
	text     []byte
	// unfinished holds the start of a character, by stream.
	unfinished map[string][]byte
}

func (t *transcript) add(data []byte, isStderr bool) {
	stream := "stdout"
	if isStderr {
		stream = "stderr"
	}
	data = append(t.unfinished[stream], data...)
	whole := len(data)
	for start := max(whole-utf8.UTFMax+1, 0); start < whole; start++ {
		if !utf8.FullRune(data[start:]) {
			whole = start
		}
	}
	t.unfinished[stream] = data[whole:]
	t.pass(stream, data[:whole])
}

func (t *transcript) pass(stream string, data []byte) {
	t.text = append(t.text, data...)
	if t.listener != nil && len(data) > 0 {
		t.listener(Output{stream, string(data)})
	}
}

func (t *transcript) finish() []byte {
	for stream, rest := range t.unfinished {
		t.pass(stream, rest)
	}
	return t.text
}
