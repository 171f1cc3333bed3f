package resolve

import (
	"strings"
	"sync"
)

// canonicalName returns the one name by which facts know a thing.
func canonicalName(key symbolKey, name string, m *model) string {
	switch {
	case m.synonymOf != "":
		return m.synonymOf
	case key.parent == nil && key.assumed:
		return conventionalName(name)
	case key.parent == nil || key.member || isCapitalized(key.parent.attr) || key.parent.attr == key.attr:
		return name
	}
	if module := importedModule(key.attr); module != "" && (!key.assumed || key.parent.isKnown() || module == "os") {
		return module
	}
	return name
}

// importedModule returns the module that an attribute of another module stands
// for, as shutil.os and random._os both stand for os.
func importedModule(attr string) string {
	switch attr = strings.TrimPrefix(attr, "_"); attr {
	case "builtins", "ctypes", "gc", "importlib", "marshal", "multiprocessing", "operator", "os", "pathlib", "pickle",
		"posix", "posixpath", "pty", "runpy", "shutil", "socket", "subprocess", "sys", "tempfile", "threading":
		return attr
	case "bltns":
		return "builtins"
	}
	return ""
}

// conventionalName returns what a harness most likely means by a name that it injects.
func conventionalName(name string) string {
	switch name {
	case "np":
		return "numpy"
	case "pd":
		return "pandas"
	case "Path":
		return "pathlib.Path"
	case "get_ipython":
		return "IPython.get_ipython"
	}
	return name
}

func (l library) addSynonyms() {
	for canonical, others := range map[string]string{
		"builtins":                 "__builtin__ six.moves.builtins",
		"builtins.__import__":      "importlib.__import__",
		"builtins.exec":            "six.exec_",
		"builtins.open":            "io.open io.FileIO io.open_code codecs.open tokenize.open aiofiles.open",
		"concurrent.futures":       "concurrent.futures.process concurrent.futures.thread",
		"cffi":                     "_cffi_backend",
		"ctypes":                   "_ctypes",
		"dotenv":                   "dotenv.main",
		"IPython.get_ipython":      "IPython.core.getipython.get_ipython",
		"io":                       "_io _pyio",
		"asyncio":                  "asyncio.subprocess asyncio.streams asyncio.tasks",
		"multiprocessing":          "multiprocessing.context multiprocessing.process",
		"multiprocessing.Pool":     "multiprocessing.pool.Pool",
		"numpy":                    "cupy jax.numpy",
		"numpy.random":             "numpy.random.Generator numpy.random.mtrand",
		"operator":                 "_operator",
		"os":                       "nt posix",
		"os.environ":               "os.environb os.environ._data",
		"os.getenv":                "os.getenvb",
		"os.path":                  "genericpath ntpath posixpath",
		"os.remove":                "os.unlink",
		"pathlib.Path":             "pathlib.PosixPath pathlib.PurePath pathlib.PurePosixPath",
		"pickle":                   "_pickle cPickle",
		"requests":                 "requests.api requests.sessions",
		"requests.Session":         "requests.session",
		"signal":                   "_signal",
		"socket":                   "_socket",
		"socket.socket":            "socket.SocketType",
		"urllib.request":           "six.moves.urllib.request urllib2",
		"yaml":                     "yaml.loader yaml.cyaml",
		"_thread.start_new_thread": "_thread.start_new threading._start_new_thread",
	} {
		for other := range strings.FieldsSeq(others) {
			l[other] = &model{synonymOf: canonical}
		}
	}
}

var builtinNames = sync.OnceValue(func() map[string]bool {
	names := make(map[string]bool, 160)
	for name := range strings.FieldsSeq(`
		__build_class__ __debug__ __import__ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable
		chr classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float
		format frozendict frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len
		license list locals map max memoryview min next object oct open ord pow print property quit range repr reversed
		round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis NotImplemented
		ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
		BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
		ConnectionResetError DeprecationWarning EOFError EncodingWarning EnvironmentError Exception ExceptionGroup
		FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError
		ImportWarning IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt
		LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError
		OverflowError PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError
		RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration
		SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError TypeError UnboundLocalError
		UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning UserWarning ValueError
		Warning ZeroDivisionError`) {
		names[name] = true
	}
	return names
})

func isBuiltin(name string) bool {
	return builtinNames()[name]
}
