package notebook_test

import (
	"strings"
	"testing"

	"github.com/gate/gate/gate/internal/notebook"
)

func TestRead(t *testing.T) {
	for _, c := range []struct{ code, want, dropped string }{
		{"```python\nx = 1\n```", "\nx = 1\n", ""},
		{"\ufeff\r\n ```Python \r\nx = 1\r\n```\r\n", "\n\r\nx = 1\r\n", ""},
		{"```\n'```'```", "\n'```'", ""},
		{"~~~py\n%matplotlib inline\nx\n~~~", "\npass\nx\n", "%matplotlib"},
		{"%%time\r\n%config A.b = 'c'\r\nif x:\n  %time y = 1\n%timeit -n 5 -r2 f()", "pass\npass\nif x:\n  y = 1\nf()", "%%time %config %time %timeit"},
		{"y = %time f()", "y = f()", "%time"},
		{"'''\n%time x\n'''\n%time x", "'''\n%time x\n'''\nx", "%time"},
	} {
		if got := notebook.Read(c.code); got.Code != c.want || strings.Join(got.Dropped, " ") != c.dropped {
			t.Errorf("%q: got %q", c.code, got.Code+"|"+strings.Join(got.Dropped, " "))
		}
	}
}

func TestOtherTextStays(t *testing.T) {
	for _, code := range []string{
		"x = (5\n%time + 1)", "x = 5 \\\n%precision", "s = '''\n```python\n```\n'''",
		"```bash\nls\n```", "```python\nx = 1", "Try:\n```python\nx\n```",
		"!ls", "%%bash\nls", "%load_ext sql", "%run other.py", "%%capture out\nx",
	} {
		if got := notebook.Read(code); got.Code != code || got.Dropped != nil {
			t.Errorf("%q became %q", code, got.Code)
		}
	}
}
