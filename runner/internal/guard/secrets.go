package guard

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxSearched is the size above which a file's content is not searched. Keys and credentials are far smaller.
const maxSearched = 64 << 10

const maxRedacted = 4 << 20

// Secrets knows which files a program may not read.
type Secrets struct {
	place
	hidden, public     patterns
	contents, redacted []search
	opened             []string
	// linked are the places that links with a secret's name, at the top of the workspace, lead to.
	linked func() []string
}

type search struct {
	files patterns
	text  func() (*regexp.Regexp, error)
}

// NewSecrets is cheap: a regular expression is compiled when a file first needs it.
func NewSecrets(config Config) *Secrets {
	s := &Secrets{
		place: newPlace(config), hidden: compile(config.Secrets...), public: compile(config.Public...),
		contents: searches(config.SecretContents), redacted: searches(config.Redacted),
	}
	// Naming a whole folder that the run has anyway says nothing about the secrets in it.
	s.opened = slices.DeleteFunc(resolveAll(config.Read), s.holdsRoot)
	s.linked = sync.OnceValue(s.followLinks)
	return s
}

func (s *Secrets) followLinks() (targets []string) {
	const maxListed = 2000
	top, err := os.Open(s.workspace)
	if err != nil {
		return nil
	}
	defer top.Close()
	entries, _ := top.ReadDir(maxListed)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 && (s.HidesName(entry.Name()) || s.HidesName(entry.Name()+"/file")) {
			targets = append(targets, spellings(s.absolute(entry.Name()))...)
		}
	}
	return slices.DeleteFunc(targets, s.holdsRoot)
}

// HidesName reports whether a file is a secret whatever it holds.
func (s *Secrets) HidesName(name string) bool {
	short := s.belowRoot(name)
	return s.hidden.match(short) && !s.public.match(short) && !s.IsOpened(name)
}

func searches(texts []Text) (all []search) {
	for _, each := range texts {
		all = append(all, search{compile(each.Path), sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(each.Text) })})
	}
	return all
}

// Content gives a file's bytes to a rule that needs them.
type Content struct {
	Size int64
	Open func() (io.ReadCloser, error)
}

func (c Content) read(limit int64) ([]byte, error) {
	file, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, min(c.Size, limit))
	n, err := io.ReadFull(file, data)
	if n > 0 {
		err = nil // it has shrunk meanwhile
	}
	return data[:n], err
}

// Hides reports whether the file is a secret.
func (s *Secrets) Hides(name string, content Content) bool {
	short := s.belowRoot(name)
	if s.IsOpened(name) {
		return false
	}
	if s.HidesName(name) || len(s.linked()) > 0 && withinAny(s.absolute(name), s.linked()) {
		return true
	}
	if content.Size == 0 || content.Size > maxSearched {
		return false
	}
	read := sync.OnceValues(func() ([]byte, error) { return content.read(maxSearched) })
	return slices.ContainsFunc(s.contents, func(each search) bool {
		if !each.files.match(short) {
			return false
		}
		data, _ := read() // what gate cannot read, the program cannot either
		text, err := each.text()
		return err != nil || text.Match(data)
	})
}

// Redact gives the file without its credentials, or nil if it holds none.
func (s *Secrets) Redact(name string, content Content) ([]byte, error) {
	short := s.belowRoot(name)
	applying := slices.DeleteFunc(slices.Clone(s.redacted), func(each search) bool { return !each.files.match(short) })
	if len(applying) == 0 || content.Size > maxRedacted || s.IsOpened(name) {
		return nil, nil
	}
	data, err := content.read(maxRedacted)
	if err != nil || slices.Contains(data, 0) { // cutting a binary file would only break it
		return nil, err
	}
	size := len(data)
	for _, each := range applying {
		text, err := each.text()
		if err != nil {
			return nil, err
		}
		for _, match := range slices.Backward(text.FindAllSubmatchIndex(data, -1)) {
			if len(match) > 2 && match[2] >= 0 {
				data = slices.Delete(data, match[2], match[3])
			}
		}
	}
	if len(data) == size {
		return nil, nil
	}
	return data, nil
}

// Drops reports whether a file's next content lacks a line of its present one that holds a credential.
func (s *Secrets) Drops(name string, present, next Content) bool {
	redacted, _ := s.Redact(name, present)
	if redacted == nil {
		return false
	}
	old, _ := present.read(maxRedacted)
	kept, _ := next.read(maxRedacted)
	known := map[string]bool{}
	for line := range strings.Lines(string(redacted) + "\n" + string(kept)) {
		known[strings.TrimSpace(line)] = true
	}
	return slices.ContainsFunc(strings.Split(string(old), "\n"), func(line string) bool { return !known[strings.TrimSpace(line)] })
}

// OpensAny reports whether the user has opened anything in the folders that hold secrets.
func (s *Secrets) OpensAny() bool {
	return slices.ContainsFunc(s.opened, func(name string) bool { return withinAny(name, s.roots) })
}

// IsOpened reports whether the user has let the program read a file, whatever it is.
func (s *Secrets) IsOpened(name string) bool {
	return len(s.opened) > 0 && withinAny(s.absolute(name), s.opened)
}
