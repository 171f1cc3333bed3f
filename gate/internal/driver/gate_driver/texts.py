"""Finds the text behind code that is about to run, and has it judged if it runs for the program.

Python reports a text when it is compiled, and only a code object when it runs. Text is judged at the second
event, since much that is compiled never runs.
"""

import sys

from gate_driver import TYPE_CHECKING, installed, job, part, paths, sources
from gate_driver.acts import act
from gate_driver.blame import DRIVER, Stack, note_command, owner, title

if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from gate_driver.acts import Event

FUTURE_ANNOTATIONS = 0x1000000
MAX_WAITING = 10_000
IMPORT_SYSTEM = ("<frozen importlib._bootstrap", "<frozen zipimport")
# All that these evaluate is someone else's text.
EVALUATORS = (
    "typing.", "typing_extensions.", "annotationlib.", "inspect.", "sympy.parsing.", "logging.config.",
    "doctest.", "timeit.", "code.", "bdb.", "pdb.", "cProfile.", "profile.", "profiling.", "trace.",
)  # fmt: skip

# The texts and trees that were compiled and have not run: who compiled each, its source and its file name.
waiting: "list[tuple[object, Any, Any]]" = []
# The source of the code that the program has run or may yet run, and the latest one under each file name.
known: "dict[object, Any]" = {}
# The modules that the driver has compiled from judged text, until they run.
served: "set[str]" = set()


def compiled(event: str, args: "Any", frame: "FrameType | None") -> None:
    source, filename = args
    if frame and owner(frame) == DRIVER:
        served.add(filename)
    elif source is not None and filename != "<fstring>" and not is_only_parsed(frame):
        waiting.append((instruction(frame), source, filename))
        del waiting[:-MAX_WAITING]


def is_only_parsed(frame: "FrameType | None") -> bool:
    return bool(
        frame and (title(frame) == "ast.parse." or frame.f_code.co_filename.startswith(IMPORT_SYSTEM))
    )


def instruction(frame: "FrameType | None") -> object:
    return frame and (id(frame), frame.f_lasti)


def executed(event: str, args: "Any", frame: "FrameType | None") -> "Event":
    code = args[0]
    filename = getattr(code, "co_filename", "")
    importing = frame and frame.f_code.co_filename.startswith(IMPORT_SYSTEM)
    if importing and (installed(filename) or filename.startswith("<frozen ")):
        return None
    # eval and exec, given text, compile and run it in one instruction.
    source = waiting.pop()[1] if waiting and waiting[-1][0] == instruction(frame) else None
    if frame and owner(frame) == DRIVER:
        served.discard(filename)
        if filename == "<string>":
            note_command(code)
        return None
    stack = Stack(frame)
    if stack.library and source is None and is_module_file(code, stack.library[0]):
        return None
    if stack.trusted or importing:
        return None
    kind = "text" if stack.asked_for({"exec", "eval"}) else "evaluated"
    evaluator = bool(stack.library) and title(stack.library[0]).startswith(EVALUATORS)
    given = [text.strip() for text in stack.passed() if may_act(text)]
    if kind == "evaluated" and not evaluator and not given:
        return None
    source = source_of(code) if source is None else source
    if source is None:
        return act(stack, "types.CodeType") if stack.is_direct() and filename not in sources else None
    text = source.decode("utf-8", "replace") if isinstance(source, bytes) else source
    if kind == "evaluated":
        is_own = not may_act(text) or text in stack.library[0].f_code.co_consts
        if is_own or not evaluator and not any(each in text for each in given):
            return None
    return kind, source, stack


def may_act(text: str) -> bool:
    """Tell code from a mere name, such as most annotations are."""
    return "(" in text or "import " in text


def source_of(code: "CodeType") -> "str | bytes | None":
    """Find the text of a code object by compiling the waiting ones again, each at most once."""
    while code not in known and waiting:
        _, source, filename = waiting.pop()
        known.setdefault(filename, source)
        flags = code.co_flags & FUTURE_ANNOTATIONS
        for mode in "eval", "exec", "single":
            try:
                known[compile(source, code.co_filename, mode, flags, dont_inherit=True)] = source
            except (SyntaxError, TypeError, ValueError):
                pass
    source = known.get(code, known.get(code.co_filename))  # other flags give other code
    if source is None or isinstance(source, (str, bytes)):
        return source
    unparse = getattr(__import__("ast"), "unparse", None)  # Python 3.8 has none
    return unparse and str(unparse(source))


def is_module_file(code: "CodeType", loader: "FrameType") -> bool:
    """Say whether code is a file's. If it is local and the driver did not serve it, judge it as an import."""
    path = code.co_filename
    if path in served:
        served.discard(path)
        return True
    module = loader.f_locals.get("module") if loader.f_code.co_name == "exec_module" else None
    file = paths.abspath(getattr(module, "__file__", None) or path)  # cached code may have been moved
    if installed(file):
        return True
    if code.co_name != "<module>" or not file.endswith(".py") or not paths.isfile(file):
        return False
    imports = part("imports")
    if not (imports.read_only(file) and imports.importer_is_trusted()):
        name = getattr(module, "__name__", paths.basename(file)[:-3])
        sources[path] = imports.judge(name, file)
        waiting[:] = [entry for entry in waiting if isinstance(entry[1], bytes)]  # its tree is large
    return True


def bindings(text: "str | bytes", frame: "FrameType | None") -> str:
    """Spell the imports by which the names in a text have their meaning in the program."""
    lines = []
    variables = (
        {**frame.f_globals, **(frame.f_locals if sys.version_info >= (3, 13) else {})} if frame else {}
    )
    for name, value in variables.items():
        if type(value) not in (type(sys), type(len), type(bindings)) or not str(name).isidentifier():
            continue
        module = getattr(value, "__name__" if type(value) is type(sys) else "__module__", None)
        if module and module != "__main__" and (name.encode() if isinstance(text, bytes) else name) in text:  # type: ignore[operator]
            member = "" if type(value) is type(sys) else f", {value.__name__!a}"
            lines.append(
                f"{name} = {member and 'getattr'}(__import__({module!a}, None, None, ['_']){member})"
            )
    return "\n".join(lines)[: job["max_source"]]
