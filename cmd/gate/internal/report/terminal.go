package report

import (
	"io"
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// obeysEscapes reports whether w is a terminal that can colour and erase text.
func obeysEscapes(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("TERM") != "dumb" && enableEscapes(w.(*os.File))
}

// palette colours text, or leaves it alone if false.
type palette bool

// Select Graphic Rendition codes.
const (
	bold   = "1"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	blue   = "1;34"
)

func paletteFor(w io.Writer) palette {
	return palette(os.Getenv("NO_COLOR") == "" && obeysEscapes(w))
}

func (p palette) paint(colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
