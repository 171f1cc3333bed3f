# --- asyncio shell
import asyncio
async def main():
    p = await asyncio.create_subprocess_shell("true")  # want deny process-spawn
    await p.wait()
asyncio.run(main())

# --- allowed: platform system
import platform
print(platform.system(), platform.python_version())
