package state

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
	"sync"
	"time"

	"github.com/gofrs/flock"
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

func (d *Dir) tokensPath() string { return filepath.Join(d.path, "tokens.json") }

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

// Tokens lists the tokens by name.
func (d *Dir) Tokens() ([]Token, error) {
	var record tokensRecord
	_, err := readRecord(d.tokensPath(), &record)
	return record.Tokens, err
}

// AddToken gives the user a token and returns its secret, which is not stored.
func (d *Dir) AddToken(name string, role Role) (secret string, err error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	secret = "gate_" + rand.Text()
	err = d.editTokens(func(tokens []Token) ([]Token, error) {
		if slices.ContainsFunc(tokens, func(t Token) bool { return t.Name == name }) {
			return nil, fmt.Errorf("%s already has a token; to replace it, run `gate token revoke %s` first (the workspace is kept)", name, name)
		}
		tokens = append(tokens, Token{name, role, time.Now().UTC().Truncate(time.Second), hashSecret(secret)})
		slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
		return tokens, nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken removes the user's token and leaves the workspace.
func (d *Dir) RevokeToken(name string) error {
	return d.editTokens(func(tokens []Token) ([]Token, error) {
		i := slices.IndexFunc(tokens, func(t Token) bool { return t.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("no user named %q has a token; `gate token list` shows who has", name)
		}
		return slices.Delete(tokens, i, i+1), nil
	})
}

func (d *Dir) editTokens(edit func([]Token) ([]Token, error)) (err error) {
	lock := flock.New(filepath.Join(d.path, "tokens.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := giveToFolderOwner(lock.Path(), d.path); err != nil {
		return err
	}
	tokens, err := d.Tokens()
	if err != nil {
		return err
	}
	if tokens, err = edit(tokens); err != nil {
		return err
	}
	return writeRecord(d.tokensPath(), tokensRecord{header{formatVersion}, tokens})
}

// TokenSet is the tokens at one moment, by hash.
type TokenSet map[string]Token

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

// Keyring follows the tokens while other processes add and revoke them.
type Keyring struct {
	path string

	mu      sync.Mutex
	content []byte
	set     TokenSet
}

// Keyring returns a follower of the folder's tokens.
func (d *Dir) Keyring() *Keyring { return &Keyring{path: d.tokensPath()} }

// Current returns the tokens as they are on disk now. It compares content,
// because two quick edits can leave the same size, time and inode.
func (k *Keyring) Current() (TokenSet, error) {
	content, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return TokenSet{}, nil
	}
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.set != nil && bytes.Equal(content, k.content) {
		return k.set, nil
	}
	var record tokensRecord
	if err := decodeRecord(k.path, content, &record); err != nil {
		return nil, err
	}
	set := make(TokenSet, len(record.Tokens))
	for _, token := range record.Tokens {
		if err := checkName(token.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", k.path, err)
		}
		set[token.SHA256] = token
	}
	k.content, k.set = content, set
	return set, nil
}
