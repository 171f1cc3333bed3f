# --- a waiver with no reason does not count
# flags: --waivers
import os
# want +1 warn stale-waiver, +1 deny process-spawn
os.system("ls")  # gate: ignore[process-spawn]

# --- a waiver covers one rule
# flags: --waivers
import os
# want +1 deny process-fork
os.system("ls") or os.fork()  # gate: ignore[process-spawn] lists a fixed folder

# --- a waiver inside a string is text
# flags: --waivers
import os
os.system("ls # gate: ignore[process-spawn] lists a fixed folder")  # want deny process-spawn

# --- waivers count only where they are honoured
import os
# want +1 deny process-spawn
os.system("ls")  # gate: ignore[process-spawn] lists a fixed folder

# --- allowed: a waiver with a reason
# flags: --waivers
import os
os.system("ls")  # gate: ignore[process-spawn] lists a fixed folder
