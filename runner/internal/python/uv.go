//go:build linux && (amd64 || arm64)

package python

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/gate/gate/runner/internal/paths"
)

var quotedPackageFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"/[^"]*/lib(64)?/python[^"/]*/site-packages"`)
})

// addUVPackages adds what an environment of uv's keeps elsewhere. `uv run --with` lays an empty environment over others,
// which a start-up file names.
func (p *Installation) addUVPackages(prefix string) {
	for _, packages := range packageFolders(prefix) {
		p.addLinkedPackages(packages)
		overlay, _ := os.ReadFile(filepath.Join(packages, "_uv_ephemeral_overlay.pth"))
		for _, quoted := range quotedPackageFolder().FindAllString(string(overlay), -1) {
			if other, err := strconv.Unquote(quoted); err == nil {
				below := filepath.Dir(prefixOf(other))
				p.Extends, p.Roots = append(p.Extends, below), append(p.Roots, installedAt(below)...)
				p.addLinkedPackages(other)
			}
		}
	}
}

func packageFolders(prefix string) (folders []string) {
	versions, _ := os.ReadDir(filepath.Join(prefix, "lib"))
	for _, version := range versions {
		if folder := filepath.Join(prefix, "lib", version.Name(), "site-packages"); paths.Exists(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// addLinkedPackages serves --link-mode symlink, in which each file is a link into the package's folder in uv's cache.
func (p *Installation) addLinkedPackages(packages string) {
	entries, _ := os.ReadDir(packages)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".dist-info") {
			continue
		}
		metadata := "/" + entry.Name() + "/METADATA"
		target, _ := os.Readlink(packages + metadata)
		unpacked, isLinked := strings.CutSuffix(target, metadata)
		if isLinked && filepath.IsAbs(unpacked) && strings.HasPrefix(filepath.Base(filepath.Dir(unpacked)), "archive-v") && paths.Exists(target) {
			p.Roots = append(p.Roots, unpacked)
		}
	}
}
