package guard

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"
)

// maxConfigs bounds a chain of includes.
const maxConfigs = 64

// gitFiles lists what decides the commands that git starts in the repository at top, if one is there: its configuration
// with all includes, whatever their conditions, and its hooks. git itself is not asked, since a run may have put one on PATH.
func gitFiles(top string) []string {
	dir := path.Join(top, ".git")
	if !exists(dir) {
		return nil
	}
	var found []string
	if pointer, isPointer := strings.CutPrefix(string(readSmall(dir)), "gitdir:"); isPointer {
		dir = expand(strings.TrimSpace(pointer), top)
		found = append(found, dir)
	}
	common := expand(strings.TrimSpace(string(readSmall(dir+"/commondir"))), dir)
	hooks := []string{common + "/hooks"}
	configs := []string{
		common + "/config", dir + "/config.worktree", "/etc/gitconfig", expand("~/.gitconfig", top), expand("~/.config/git/config", top),
		path.Join("/", os.Getenv("XDG_CONFIG_HOME"), "git/config"),
	}
	for i := 0; i < min(len(configs), maxConfigs); i++ {
		// Whatever was read before a mistake still counts.
		_ = gcfg.ReadWithCallback(bytes.NewReader(readSmall(configs[i])), func(section, _, key, value string, _ bool) error {
			switch setting := strings.ToLower(section + "." + key); {
			case value == "":
			case setting == "core.hookspath":
				hooks = append(hooks, expand(value, top))
			case setting == "core.fsmonitor" && strings.Contains(value, "/"):
				found = append(found, expand(value, top))
			case setting == "include.path" || setting == "includeif.path":
				configs = append(configs, expand(value, path.Dir(configs[i])))
			}
			return nil
		})
	}
	for _, folder := range hooks {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				found = append(found, path.Join(folder, entry.Name()))
			}
		}
		if folder == top { // the folder as a whole cannot be set aside
			for hook := range strings.FieldsSeq(hookNames) {
				found = append(found, path.Join(top, hook))
			}
		}
	}
	return slices.Concat(found, hooks, configs)
}

const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
	post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
	reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change`

// expand makes a setting's path absolute.
func expand(name, dir string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		home, _ := os.UserHomeDir()
		return path.Join("/", home, rest)
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
