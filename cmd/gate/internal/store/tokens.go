package store

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Role says what a token may do.
type Role string

// The roles.
const (
	RoleUser    Role = "user"    // checks and runs code in its own workspace
	RoleAdmin   Role = "admin"   // also sees and stops everyone's runs
	RoleMetrics Role = "metrics" // only reads /metrics
)

const maxNameLength = 64

// Token is a user's credential, without the secret.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	// A secret has 130 random bits, so a fast unsalted hash cannot be searched.
	SHA256 string `json:"sha256"`
}

type tokensRecord struct {
	header
	Tokens []Token `json:"tokens"`
}

func (f *Folder) tokensPath() string { return filepath.Join(f.path, "tokens.json") }

func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// checkName refuses a user name that would be unsafe as a file name or in a URL.
func checkName(name string) error {
	valid := name != "" && len(name) <= maxNameLength
	for i, r := range name {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		valid = valid && (alphanumeric || i > 0 && strings.ContainsRune("._-@", r))
	}
	if !valid {
		return fmt.Errorf("%q is not a valid user name: use up to %d ASCII letters, digits and . _ - @, starting with a letter or digit", name, maxNameLength)
	}
	return nil
}

// Tokens implements [Users].
func (f *Folder) Tokens() ([]Token, error) {
	var record tokensRecord
	err := readRecord(f.tokensPath(), &record)
	return record.Tokens, err
}

func newToken(name string, role Role) (_ Token, secret string, _ error) {
	secret = "gate_" + rand.Text()
	return Token{name, role, time.Now().UTC().Truncate(time.Second), hashSecret(secret)}, secret, checkName(name)
}

func errHasToken(name string) error {
	return fmt.Errorf("%s already has a token; to replace it, run `gate token revoke %s` first (the workspace is kept)", name, name)
}

func errNoToken(name string) error {
	return fmt.Errorf("no user named %q has a token; `gate token list` shows who has", name)
}

// AddToken implements [Users].
func (f *Folder) AddToken(name string, role Role) (secret string, err error) {
	token, secret, err := newToken(name, role)
	if err != nil {
		return "", err
	}
	err = f.editTokens(func(tokens []Token) ([]Token, error) {
		if slices.ContainsFunc(tokens, func(t Token) bool { return t.Name == name }) {
			return nil, errHasToken(name)
		}
		tokens = append(tokens, token)
		slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
		return tokens, nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken implements [Users].
func (f *Folder) RevokeToken(name string) error {
	return f.editTokens(func(tokens []Token) ([]Token, error) {
		i := slices.IndexFunc(tokens, func(t Token) bool { return t.Name == name })
		if i < 0 {
			return nil, errNoToken(name)
		}
		return slices.Delete(tokens, i, i+1), nil
	})
}

func (f *Folder) editTokens(edit func([]Token) ([]Token, error)) (err error) {
	if err := f.RefuseIfShared(); err != nil {
		return err
	}
	lock := NewLock(filepath.Join(f.path, "tokens.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := giveToFolderOwner(lock.Path(), f.path); err != nil {
		return err
	}
	tokens, err := f.Tokens()
	if err != nil {
		return err
	}
	if tokens, err = edit(tokens); err != nil {
		return err
	}
	return writeRecord(f.tokensPath(), tokensRecord{header{formatVersion}, tokens})
}

// TokenSet is the tokens at one moment, by hash.
type TokenSet map[string]Token

// newTokenSet refuses a name that gate would not have stored, since each becomes a path.
func newTokenSet(tokens []Token) (TokenSet, error) {
	set := make(TokenSet, len(tokens))
	for _, token := range tokens {
		if err := checkName(token.Name); err != nil {
			return nil, err
		}
		set[token.SHA256] = token
	}
	return set, nil
}

// Find returns the token that has this secret.
func (s TokenSet) Find(secret string) (Token, bool) {
	token, ok := s[hashSecret(secret)]
	return token, ok
}

// Holds reports whether the token is still valid.
func (s TokenSet) Holds(token Token) bool {
	_, ok := s[token.SHA256]
	return ok
}

// Roles gives the role of each user.
func (s TokenSet) Roles() map[string]Role {
	roles := make(map[string]Role, len(s))
	for _, token := range s {
		roles[token.Name] = token.Role
	}
	return roles
}

// CurrentTokens implements [Store].
// It compares content, because two quick edits can leave the same size, time and inode.
func (f *Folder) CurrentTokens() (TokenSet, error) {
	content, err := os.ReadFile(f.tokensPath())
	if errors.Is(err, fs.ErrNotExist) {
		return TokenSet{}, nil
	}
	if err != nil {
		return nil, err
	}
	f.tokensMu.Lock()
	defer f.tokensMu.Unlock()
	if f.tokens != nil && bytes.Equal(content, f.tokensFile) {
		return f.tokens, nil
	}
	var record tokensRecord
	if err := decodeRecord(f.tokensPath(), content, &record); err != nil {
		return nil, err
	}
	set, err := newTokenSet(record.Tokens)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.tokensPath(), err)
	}
	f.tokensFile, f.tokens = content, set
	return set, nil
}
