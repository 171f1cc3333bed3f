#!/bin/bash
# Runs inside a guest, for deploy.py. Each argument names a function below.
set -euo pipefail
[ -e /harness/agent.py ] || exit 2
export GATE_DATABASE_PASSWORD=secret GATE_CPUS=1
cd /root

eventually() {
	local deadline=$((SECONDS + 900))
	until "$@" >/dev/null 2>&1; do
		[ $SECONDS -lt $deadline ] || { echo "gave up waiting for: $*" && return 1; }
		sleep 5
	done
}

# serves TOKEN: the Python client gets a run and a REPL.
serves() {
	PYTHONPATH=/share python3 - "$1" <<-'END'
		import sys
		from gate_client import Gate

		with Gate(url="http://127.0.0.1:8750", token=sys.argv[1]) as gate:
		    run = gate.run("open('answer', 'w').write('42'); print(6 * 7)")
		    assert run.stdout == "42\n", run
		    with gate.repl() as repl:
		        repl.run("n = int(open('answer').read())")
		        assert repl.run("n + 1").value == 43
		    print("served, with", {name: how for name, how in run.raw["run"]["enforcement"].items() if how != "hard"})
	END
}

# No registry is within reach, so Debian's packages stand in for the three public images, and `go` for the compiler.
images() {
	docker import --change 'ENV PATH=/usr/local/bin:/usr/lib/postgresql/17/bin:/usr/bin' /share/root.img python:3.13-slim
	mkdir -p stand-in source/docs && cp -R /share/deploy source/docs/ && touch source/go.{mod,sum}
	cp /usr/local/bin/gate stand-in/
	install /dev/stdin stand-in/go <<-'END'
		#!/bin/sh
		[ "$1" != build ] || cp /usr/local/bin/gate /gate
	END
	install /dev/stdin stand-in/start-postgres <<-'END'
		#!/bin/bash -e
		if [ ! -e "$PGDATA/PG_VERSION" ]; then
			initdb --no-sync --username="$POSTGRES_USER" --pwfile=<(echo "$POSTGRES_PASSWORD") --encoding=UTF8
			echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
			echo "create database $POSTGRES_USER" | postgres --single postgres
		fi
		exec postgres -c listen_addresses='*'
	END
	docker build -q -t golang:1.26 -f - stand-in <<-'END'
		FROM python:3.13-slim
		COPY go gate /usr/local/bin/
	END
	docker build -q -t postgres:17 -f - stand-in <<-'END'
		FROM python:3.13-slim
		COPY start-postgres /usr/local/bin/
		RUN echo postgres:x:999:999::/:/bin/sh >>/etc/passwd && install -d -o 999 -m 700 /var/lib/postgresql/data
		ENV PGDATA=/var/lib/postgresql/data
		CMD ["start-postgres"]
	END
	docker build -q -t gate -t gate:local -f source/docs/deploy/Dockerfile source
}

compose() {
	export COMPOSE_FILE=source/docs/deploy/compose.yaml
	docker compose up --detach --wait --no-build --pull never || { docker compose logs && false; }
	serves "$(docker compose exec -T server gate token add ada)"
	docker compose logs server
	docker compose down --volumes
}

kubelet() {
	docker run --detach --name database --network host --user postgres --tmpfs /var/run/postgresql:mode=1777 \
		-e POSTGRES_USER=gate -e POSTGRES_PASSWORD=secret postgres:17
	# Every pod needs a container that only waits.
	printf 'FROM gate\nENTRYPOINT ["sleep", "infinity"]\nCMD []\n' | docker build -q -t pause:local -
	cat >containerd.toml <<-'END'
		version = 2
		root = "/srv/containerd"
		state = "/run/cri"
		grpc.address = "/run/cri/socket"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "docker.io/library/pause:local"
		containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {SystemdCgroup = true}}
	END
	systemd-run --unit cri -p Delegate=yes containerd --config /root/containerd.toml
	eventually test -S /run/cri/socket
	docker save gate:local pause:local | ctr --address /run/cri/socket --namespace k8s.io images import -

	# The kubelet wants a default route. This one leads nowhere.
	ip link add nowhere type dummy && ip address add 192.0.2.1/24 dev nowhere && ip link set nowhere up && ip route add default dev nowhere
	install -d -o 10001 /srv/state
	install -D /share/pod.json /srv/pods/pod.json
	install /share/kubelet /usr/local/bin/
	cat >kubelet.yaml <<-'END'
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix:///run/cri/socket
		cgroupDriver: systemd
		staticPodPath: /srv/pods
		enableServer: false
		readOnlyPort: 10255
		address: 127.0.0.1
		authentication: {webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
	END
	eventually docker exec database pg_isready --host=127.0.0.1
	systemd-run --unit kubelet /usr/local/bin/kubelet --config /root/kubelet.yaml
	eventually sh -c "curl -s http://127.0.0.1:10255/pods | grep -q '\"ready\":true'" || { journalctl -n 30 -u kubelet && false; }
	serves "$(gate token add ada --database postgres://gate:secret@127.0.0.1/gate)"
	rm /srv/pods/pod.json
	eventually sh -c '! pgrep -f "^gate serve"'
	systemctl stop kubelet cri
	docker rm --force database
}

# The overlay's pod as nearly as Docker can give it, and the reason why the overlay has one replica.
gvisor() {
	# Debian 13's runsc cannot set up its own network stack on Debian 13's kernel, so it uses the container's.
	runsc install -- --network=host && systemctl restart docker
	local run=(docker run --runtime runsc --read-only --cap-drop ALL --security-opt no-new-privileges --tmpfs /tmp
		--tmpfs "/var/cache/gate:mode=1777" --volume state:/var/lib/gate)
	local token
	token=$("${run[@]}" --rm gate token add ada --state /var/lib/gate)
	"${run[@]}" --detach --name server --publish 127.0.0.1:8750:8750 gate
	eventually sh -c 'docker logs server 2>&1 | grep -q "gate: "'
	docker logs server
	serves "$token"
	local lock=(python3 -c "import fcntl, sys, time; fcntl.flock(f := open('lock', 'w'), 6); print('locked', flush=True); time.sleep(int(sys.argv[1]))")
	"${run[@]}" --detach --name holder --entrypoint "" gate "${lock[@]}" 900
	eventually sh -c 'docker logs holder | grep -q locked'
	"${run[@]}" --rm --entrypoint "" gate "${lock[@]}" 0 || { echo "gVisor now shares locks, so the overlay could have replicas" && false; }
	docker rm --force server holder
}

for part in "$@"; do
	echo "== $part"
	"$part"
done
