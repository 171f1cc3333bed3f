package session

import "unicode/utf8"

// Output is a piece of what the code printed. It never ends within a character.
type Output struct {
	// Stream is "stdout" or "stderr".
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

// Printed is what one stream carried before the other had its turn.
type Printed struct {
	IsStderr bool
	Data     []byte
}

// transcript keeps stdout and stderr in the order in which they were written, and passes each piece on.
type transcript struct {
	listener func(Output) // may be nil
	turns    []Printed
	// unfinished holds the start of a character, by whether it is stderr's.
	unfinished map[bool][]byte
}

func (t *transcript) add(data []byte, isStderr bool) {
	data = append(t.unfinished[isStderr], data...)
	whole := len(data)
	for start := max(whole-utf8.UTFMax+1, 0); start < whole; start++ {
		if !utf8.FullRune(data[start:]) {
			whole = start
		}
	}
	t.unfinished[isStderr] = data[whole:]
	t.pass(data[:whole], isStderr)
}

func (t *transcript) pass(data []byte, isStderr bool) {
	if len(data) == 0 {
		return
	}
	if len(t.turns) == 0 || t.turns[len(t.turns)-1].IsStderr != isStderr {
		t.turns = append(t.turns, Printed{IsStderr: isStderr})
	}
	turn := &t.turns[len(t.turns)-1]
	turn.Data = append(turn.Data, data...)
	if t.listener != nil && isStderr {
		t.listener(Output{"stderr", string(data)})
	} else if t.listener != nil {
		t.listener(Output{"stdout", string(data)})
	}
}

func (t *transcript) finish() []Printed {
	for isStderr, rest := range t.unfinished {
		t.pass(rest, isStderr)
	}
	return t.turns
}
