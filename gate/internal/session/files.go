package session

import (
	"io"
	"mime"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/gate/gate/runner"
)

// ProducedFile is a file or a figure that a run made.
type ProducedFile struct {
	// Path is relative to the workspace. For a figure it is only a name.
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	// Data is the content, in JSON as base64. It is left out once the run's files exceed the
	// output limit.
	Data []byte `json:"data,omitempty"`
	// Figure marks a figure, an image or a page that the code showed. It is not in the workspace.
	Figure bool `json:"figure,omitempty"`
}

// producedFiles lists what was created or changed, with as much content as fits in budget.
func producedFiles(spec runner.Spec, changes []runner.Change, budget int64) []ProducedFile {
	files := []ProducedFile{}
	for _, change := range changes {
		if change.Kind != runner.Deleted && !strings.HasSuffix(change.Path, "/") {
			files = append(files, ProducedFile{Path: change.Path, MediaType: mediaType(change.Path), Size: change.Size})
		}
	}
	if len(files) > 0 && !spec.DryRun {
		readContents(spec, files, budget)
	}
	return files
}

// readContents leaves out secrets, which a program can change or link to although it cannot read them.
func readContents(spec runner.Spec, files []ProducedFile, budget int64) {
	root, err := os.OpenRoot(spec.Workspace)
	if err != nil {
		return
	}
	defer root.Close()
	hides := spec.Hides()
	for i, file := range files {
		if file.Size > 0 && file.Size <= budget && !hides(path.Join(spec.Workspace, file.Path)) {
			files[i].Data = readRegular(root, file.Path, file.Size)
			budget -= file.Size
		}
	}
}

// readRegular returns nil unless name is a regular file of that size. The code may have left a
// link or a pipe there.
func readRegular(root *os.Root, name string, size int64) []byte {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return nil
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	return data
}

// namesOf lists the first few changed paths.
func namesOf(changes []runner.Change) string {
	const most = 8
	var names []string
	for _, change := range changes[:min(len(changes), most)] {
		names = append(names, strconv.Quote(change.Path))
	}
	if len(changes) > most {
		names = append(names, "and "+strconv.Itoa(len(changes)-most)+" more")
	}
	return strings.Join(names, ", ")
}

func mediaType(name string) string {
	if known, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";"); known != "" {
		return known
	}
	return "application/octet-stream"
}
