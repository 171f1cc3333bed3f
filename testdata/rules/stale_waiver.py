# --- waiver matches nothing
# flags: --waivers
# want +1 warn stale-waiver
total = 1  # gate: ignore[network] needed for the download
