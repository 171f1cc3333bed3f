package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gate/gate/gate"
)

func newRulesExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export DIR",
		Short: `Write the built-in Rego, for "opa test" and other tools`,
		Long: `Export writes data.gate.lib and the other built-in packages into DIR, so that OPA's own
tools can load a policy that imports them. It replaces an earlier export, and no other file.`,
		Example: `  gate rules export gate-lib
  opa test policy gate-lib`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			library := gate.Library()
			if err := exportLibrary(args[0], library); err != nil {
				return err
			}
			notify(cmd, "wrote %d files to %s", len(library), args[0])
			return nil
		},
	}
}

func exportLibrary(dir string, library map[string]string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var mark string
	for name, text := range library {
		mark, _, _ = strings.Cut(text, "\n")
		if old, err := root.ReadFile(name); err == nil && !bytes.HasPrefix(old, []byte(mark)) {
			return fmt.Errorf("not replacing %s, which gate did not write; name another folder", filepath.Join(dir, name))
		}
	}
	for name, text := range library {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(text), 0o666); err != nil {
			return err
		}
	}
	// A file that only an earlier version had could define the same names again.
	earlier, _ := fs.Glob(root.FS(), "*/*.rego") // the pattern is valid
	for _, name := range earlier {
		if old, _ := root.ReadFile(name); library[name] == "" && bytes.HasPrefix(old, []byte(mark)) {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}
