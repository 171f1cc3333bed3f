# --- bytecode only
# flags: --follow-imports
import compiled  # want deny unreadable-import "compiled.pyc"

# --- native extension
# flags: --follow-imports
from native import speed  # want deny unreadable-import "native.so"

# --- allowed: source beside the bytecode
# flags: --follow-imports
import both
