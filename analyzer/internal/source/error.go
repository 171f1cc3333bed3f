package source

import "github.com/dustin/go-humanize"

// Error says why source was refused, and where.
type Error struct {
	Start, End int // byte offsets in File.Text
	Message    string
	Limit      bool // the source is past a limit of size or depth, and may be valid Python
}

func (e *Error) Error() string { return e.Message }

// TooLarge returns the error for source of more than MaxSize bytes.
func TooLarge() *Error {
	return &Error{Message: "the source is larger than the limit of " + humanize.IBytes(MaxSize), Limit: true}
}

// Attempt returns the *Error with which parse panicked, if it did. Any other panic goes on.
func Attempt(parse func()) (err *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	parse()
	return nil
}
