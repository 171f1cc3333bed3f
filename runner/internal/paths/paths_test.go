package paths

import "testing"

func TestRelative(t *testing.T) {
	for _, c := range []struct {
		path, dir, relative string
		within              bool
	}{
		{"/a/b/c", "/a", "b/c", true},
		{"/a", "/a", "", true},
		{"/a", "/", "a", true},
		{"/", "/", "", true},
		{"/ab", "/a", "", false},
		{"/b", "/a", "", false},
		{"/a", "", "", false},
		{"", "", "", false},
	} {
		if relative, within := Relative(c.path, c.dir); relative != c.relative || within != c.within {
			t.Errorf("Relative(%q, %q) = %q, %v", c.path, c.dir, relative, within)
		}
	}
}
