// Package guard decides, by a file's name and sometimes its content, whether a program may read or change it.
//
// A name is a path relative to the workspace, or an absolute path in one of the other folders that a run may change.
// Its links are already resolved.
package guard

// Rules are the lists that a policy supplies. A pattern matches the last components of a path, at any depth and in any
// case. One that ends in a slash matches everything below that folder.
type Rules struct {
	// Secrets cannot be read, unless they match Public too.
	Secrets, Public []string
	// SecretContents make a small file a secret when their text is found in it.
	SecretContents []Text
	// Redacted files are read without what the first group of their text matches.
	Redacted []Text
	// Startup files make other programs start commands, so changes to them are set aside.
	Startup []string
}

// Text is a regular expression for the content of the files that match Path.
type Text struct{ Path, Text string }

// Config places the rules on one workspace. Its paths are absolute.
type Config struct {
	Rules
	Workspace string
	// Private folders can be neither read nor changed, whatever is opened.
	Private []string
	// Locked paths cannot be changed.
	Locked []string
	// Read opens secrets, and Write opens guarded paths and further folders.
	Read, Write []string
}
