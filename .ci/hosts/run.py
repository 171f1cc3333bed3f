#!/usr/bin/env python3
"""Tests gate on real kernels, in QEMU guests, and prints the table of hosts for docs/hosts.md. Needs root.

run.py [HOST...]           the full pass, on every host or on those named
run.py sample [HOST...]    a few cases of each kind
run.py short               one guest: cgroups, the shipped unit, and those few cases as a user
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator

from guest import Guest

REPOSITORY = Path(__file__).resolve().parents[2]
CLIENT = REPOSITORY / "gate/python/gate_client"
UNIT = REPOSITORY / "docs/examples/gate.service"

# Each test, with the cases that a sample keeps: "" keeps all, and None leaves the test out.
SUITE = {
    "TestProgramCannotEscape": "(read|write|truncate)_outside|connect_by_TCP|signal_an_outside_process|trace",
    "TestSandboxesShareNothing": None,
    "TestNothingSurvivesAKilledSupervisor": "",
    "TestLimitsEndTheRun": "memory_over_several_processes|processes",
    "TestStoppedRunIsRolledBack": "at_a_limit",
    "TestOtherProgramsKeepTheirLocksAndDescriptors": "a_log_that_is_open_outside",
    "TestStepsAreUndoneOneByOne": None,
    "TestSecretsAreHidden": "every_file",
    "TestRunCannotArmWhatRunsLater": None,
    "TestDryRunKeepsNothing": "",
    "TestStandardLibraryWorks": None,
    "TestOrdinaryCalls": None,
    "TestBuildToolsWork": "",
}

AS_USER = "setpriv --reuid=user --regid=user --clear-groups --reset-env"
# No registry is within a guest's reach, so the image holds only what goes around the guest's own /usr.
CONTAINER = "run --rm --network none -v /usr:/usr:ro"
IMPORT = "tar -C / -c --no-recursion bin lib lib64 tmp var{{,/tmp}} etc{{,/passwd,/group}} | {} import - base"


def under_the_unit(user: str) -> str:
    service = UNIT.read_text().partition("[Service]")[2].partition("[Install]")[0]
    settings = re.findall(r"^(?!Exec|Restart|User|Group|Type|State|Cache)\w+=.*$", service, re.MULTILINE)
    properties = " ".join(f"-p {shlex.quote(setting)}" for setting in settings)
    return f"systemd-run --quiet --collect --wait --pipe --uid={user} {properties}"


@dataclass
class Host:
    image: str
    # has is what the tests may count on, and ways holds what goes before a command to run it as each user.
    has: str
    ways: dict[str, str]
    prepare: str = "true"
    # checks names the classes of checks.py to run.
    checks: str = ""
    # remedy must be in doctor's advice, and cured is a way that follows it.
    remedy: str = ""
    cured: str = ""


DOCKER = f"docker {CONTAINER}"
PODMAN = f"{AS_USER} env -C / XDG_RUNTIME_DIR=/run/user/1000 podman"
OPEN_DOCKER = " ".join(f"--security-opt {name}=unconfined" for name in ("seccomp", "apparmor", "systempaths"))
HOSTS = {
    "debian12": Host(
        "debian12", "namespaces,landlock,cgroup", {"root": "", "user": AS_USER}, checks="Cgroups"
    ),
    "unit": Host(
        "debian12",
        "namespaces,landlock,cgroup",
        {"root": under_the_unit("root"), "user": under_the_unit("gate")},
        checks="ShippedUnit",
    ),
    "debian13": Host(
        "debian13", "namespaces,landlock,cgroup", {"root": "", "user": AS_USER}, checks="Cgroups ShippedUnit"
    ),
    "docker": Host(
        "debian13",
        "landlock",
        {"root": f"{DOCKER} base", "user": f"{DOCKER} --user 1000:1000 base"},
        prepare=IMPORT.format("docker"),
        remedy=OPEN_DOCKER,
        cured=f"{DOCKER} {OPEN_DOCKER} base",
    ),
    "podman": Host(
        "debian13",
        "landlock",
        {"root": f"{PODMAN} {CONTAINER} base", "user": f"{PODMAN} {CONTAINER} --user 1000:1000 base"},
        prepare=IMPORT.format(PODMAN),
        remedy="--security-opt unmask=ALL",
        cured=f"{PODMAN} {CONTAINER} --security-opt unmask=ALL base",
    ),
    "arm64": Host(
        "arm64", "namespaces,landlock", {"root": "", "user": AS_USER}, remedy="no systemd runs here"
    ),
}


class Failure(Exception):
    pass


def need(guest: Guest, script: str, seconds: int = 900, show: bool = False) -> str:
    code, output = guest.run(script, seconds, show)
    if code != 0:
        raise Failure(f"exit code {code} from: {script}\n{'' if show else output}")
    return output


@contextlib.contextmanager
def booted(image: str, files: Iterable[Path] = (), memory: str = "2G") -> Iterator[Guest]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # so that the guest is ended too
    guest = Guest(f"test-{os.getpid()}")
    environment = {**os.environ, "CGO_ENABLED": "0", "GOARCH": "arm64" if image == "arm64" else "amd64"}
    with tempfile.TemporaryDirectory() as share:
        os.chmod(share, 0o755)  # for the guest's ordinary user
        subprocess.run(["cp", "-RL", UNIT, CLIENT, *files, share], check=True)
        for command in (
            f"go build -o {share}/gate ./cmd/gate",
            f"go test -c -o {share}/runner.test ./runner",
        ):
            subprocess.run(command.split(), cwd=REPOSITORY, env=environment, check=True)
        try:
            guest.up(image, Path(share), memory)
            need(guest, "install /share/gate /share/runner.test /usr/local/bin/")
            if image != "arm64":
                need(guest, "useradd --system --home-dir /var/lib/gate --shell /usr/sbin/nologin gate")
                need(guest, "loginctl enable-linger user && systemctl start user@1000")
            yield guest
        finally:
            guest.down()


def in_a_new_home(way: str, command: str) -> str:
    home = (
        "export HOME=$(mktemp -d -p /var/tmp); export TMPDIR=$HOME; unset XDG_CACHE_HOME; mkdir ~/w; cd ~/w"
    )
    return f"{way} /bin/sh -c {shlex.quote(f'{home}; exec {command}')}"


def run_suite(guest: Guest, host: Host, way: str, sample: bool) -> int:
    """Gives the number of cases that passed."""
    tests = {
        name: cases if sample else "" for name, cases in SUITE.items() if cases is not None or not sample
    }
    pattern = "|".join(f"^{name}$/^({cases})$" if cases else f"^{name}$" for name, cases in tests.items())
    variables = f"GATE_TEST_HOST=real GATE_TEST_HOST_HAS={host.has} GATE_TEST_HOST_PYTHON=/usr/bin/python3"
    command = f"env {variables} /usr/local/bin/runner.test -test.v -test.run '{pattern}'"
    code, output = guest.run(in_a_new_home(way, command), 3600, show=False)
    passed = re.findall(r"--- PASS: (\S+)", output)
    parents = {name.partition("/")[0] for name in passed if "/" in name}
    missing = [name for name, cases in tests.items() if name not in passed or (cases and name not in parents)]
    if missing or code != 0:
        lines = [line for line in output.splitlines() if not re.match(r"=== | *--- PASS", line)]
        raise Failure("\n".join([*lines, f"these did not pass: {missing}"]))
    return len(passed) - len(parents)


def json_from(guest: Guest, way: str, arguments: str) -> dict[str, object]:
    output = need(guest, in_a_new_home(way, f"/usr/local/bin/gate {arguments} --format json"))
    document: dict[str, object] = json.JSONDecoder().raw_decode(output, output.index("{"))[0]
    return document


def enforcement(guest: Guest, way: str) -> dict[str, str]:
    run = json_from(guest, way, "run --io-rate 100MiB --cpus 0.5 --timeout 300 -c pass")["run"]
    assert isinstance(run, dict)
    return dict(run["enforcement"])


def check_doctor(guest: Guest, host: Host) -> None:
    diagnosis = json_from(guest, host.ways["user"], "doctor")
    if host.remedy not in str(diagnosis["advice"]) or diagnosis["full"] != ("namespaces" in host.has):
        raise Failure(f"doctor said: {diagnosis}")
    if host.cured and enforcement(guest, host.cured)["host_hidden"] != "hard":
        raise Failure(f"doctor's remedy does not work: {host.remedy}")


def add_row(guest: Guest, name: str, user: str, sample: bool, rows: list[str]) -> None:
    host = HOSTS[name]
    held = enforcement(guest, host.ways[user])
    if (held["memory"] == "hard") != ("cgroup" in host.has):
        raise Failure(f"the host has {host.has}, but enforcement is {held}")
    limits = [held.pop(limit) for limit in ("memory", "processes", "cpus", "io_rate")]
    absent = ", ".join(f"`{protection}`" for protection in held if held[protection] == "absent") or "nothing"
    cases = run_suite(guest, host, host.ways[user], sample)
    kernel = need(guest, "uname -r | cut -d. -f1,2").strip()
    rows.append(f"| {' | '.join([name, kernel, user, *limits, absent, str(cases)])} |")
    print(rows[-1])


def test_host(
    guest: Guest, name: str, sample: bool, rows: list[str]
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Gives the parts of one host's pass."""
    host = HOSTS[name]
    yield "preparation", lambda: need(guest, host.prepare)
    if host.checks and not sample:
        yield "checks", lambda: need(guest, f"python3 /harness/checks.py {host.checks}", 1800, show=True)
    if host.cured or not sample:
        yield "doctor", lambda: check_doctor(guest, host)
    for user in host.ways:
        yield f"the suite as {user}", functools.partial(add_row, guest, name, user, sample, rows)


def succeeds(title: str, part: Callable[[], object]) -> bool:
    print(f"== {title}", flush=True)
    began = time.monotonic()
    try:
        part()
    except Failure as failure:
        print(f"{failure}\nFAIL: {title}", flush=True)
        return False
    print(f"ok, {time.monotonic() - began:.0f} s", flush=True)
    return True


def short_pass() -> bool:
    try:
        return attempt_short_pass()
    except (
        OSError,
        subprocess.CalledProcessError,
    ) as error:  # of the mirror or the emulator, never of a test
        print(f"trying once more after: {error}", flush=True)
        return attempt_short_pass()


def attempt_short_pass() -> bool:
    with booted("debian12") as guest:
        return succeeds(
            "checks", lambda: need(guest, "python3 /harness/checks.py -f", show=True)
        ) and succeeds(
            "a sample of the suite", lambda: run_suite(guest, HOSTS["debian12"], AS_USER, sample=True)
        )


def table_pass(names: list[str], sample: bool) -> bool:
    rows: list[str] = []
    outcomes = []
    for image, group in itertools.groupby(names, lambda name: HOSTS[name].image):
        with booted(image) as guest:
            for name in group:
                outcomes += [
                    succeeds(f"{name}: {title}", part) for title, part in test_host(guest, name, sample, rows)
                ]
    print("| Host | Linux | As | `memory` | `processes` | `cpus` | `io_rate` | Also absent | Cases |")
    print("|---" * 9 + "|", *rows, sep="\n")
    return all(outcomes)


def main(words: list[str]) -> None:
    names = [word for word in words if word != "sample"]
    if words != ["short"] and not set(names) <= set(HOSTS):
        sys.exit(f"{__doc__}\nThe hosts are {', '.join(HOSTS)}.")
    if not (short_pass() if words == ["short"] else table_pass(names or list(HOSTS), "sample" in words)):
        sys.exit("FAIL")


if __name__ == "__main__":
    main(sys.argv[1:])
