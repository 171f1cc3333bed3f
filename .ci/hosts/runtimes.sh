#!/bin/bash
# Runs as root inside a guest that has the engines: tests one of --runtime docker, podman and gvisor.
# Podman is tried as an ordinary user, and the others as root. It must never run anywhere else.
set -euo pipefail
export GATE_TEST_RUNTIME=$1 GATE_TEST_IMAGE=python
suite=${2:-TestContainers TestSandboxesShareNothing TestLimitsEndTheRun TestSteps TestCopy.*
	TestStepsAreUndoneOneByOne TestStoppedRandomFileWorkLosesNothing TestDryRunKeepsNothing TestStandardLibraryWorks}

engine=docker as=()
case $1 in
podman)
	# Podman gives no network without a route, and this one leads nowhere.
	ip link add nowhere type dummy && ip address add 192.0.2.1/24 dev nowhere && ip link set nowhere up && ip route add default dev nowhere
	loginctl enable-linger user && systemctl start user@1000
	engine=podman as=(setpriv --reuid=user --regid=user --clear-groups env HOME=/home/user XDG_RUNTIME_DIR=/run/user/1000)
	;;
# With a network, Debian 13's runsc does not start on Debian 13's kernel.
gvisor) grep -qs runsc /etc/docker/daemon.json || { runsc install -- --network=none && systemctl restart docker; } ;;
esac
cd "$("${as[@]}" mktemp -d -p /var/tmp)"
export TMPDIR=$PWD XDG_STATE_HOME=$PWD/state XDG_CACHE_HOME=$PWD/cache
containers() { "${as[@]}" $engine ps --all --quiet; }

"${as[@]}" $engine image inspect python >/dev/null 2>&1 || "${as[@]}" $engine import --change 'ENV PATH=/usr/bin' - python </share/python.tar

echo "== ${SECONDS}s: no container outlives a killed gate"
mkfifo said
"${as[@]}" setsid gate run --runtime "$1" --image python --timeout 900 -c 'import time; print(1, flush=True); time.sleep(900)' \
	--workspace "$("${as[@]}" mktemp -d)" </dev/null >said &
read -r <said
[ -n "$(containers)" ]
kill -KILL -- -$!
for _ in $(seq 120); do [ -n "$(containers)" ] || break; sleep 1; done
[ -z "$(containers)" ]

echo "== ${SECONDS}s: run, a REPL, the server and MCP"
"${as[@]}" env GATE_BINARY=/usr/local/bin/gate PYTHONPATH=/share/python:/share/python/tests python3 -B -m unittest containers

echo "== ${SECONDS}s: containment and files"
# shellcheck disable=SC2086
"${as[@]}" env GATE_TEST_HOST=container GATE_TEST_HOST_PYTHON=/usr/bin/python3 \
	runner.test -test.v -test.timeout=3h -test.run "^($(echo $suite | tr ' ' '|'))\$" | grep --line-buffered -v '^=== '
[ -z "$(containers)" ]
