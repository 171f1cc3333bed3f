#!/usr/bin/env python3
"""Tests docs/deploy: the manifests on an API server, then Compose and a kubelet in a guest. Needs root."""

from __future__ import annotations

import contextlib
import json
import secrets
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

from guest import CACHE, built
from run import REPOSITORY, booted, need

DEPLOY = REPOSITORY / "docs/deploy"
TOOLS = CACHE / "kubernetes/bin"


def install_tools() -> None:
    if not (TOOLS / "kubelet").exists():
        packages = [f"kubernetes-{part}=1.34" for part in ("server", "node", "client")]
        command = [
            "micromamba",
            "create",
            "-qy",
            "-c",
            "conda-forge",
            "-p",
            str(TOOLS.parent),
            "etcd",
            *packages,
        ]
        subprocess.run(command, check=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Cluster:
    def __init__(self, folder: Path, port: int, token: str) -> None:
        self.flags = [f"--server=https://127.0.0.1:{port}", f"--token={token}", "--kubeconfig=/dev/null"]
        self.flags += [f"--certificate-authority={folder}/apiserver.crt", f"--cache-dir={folder}/cache"]

    def ask(self, *arguments: str, document: object = None) -> subprocess.CompletedProcess[str]:
        command = [
            str(TOOLS / "kubectl"),
            *self.flags,
            "--namespace=gate",
            "--warnings-as-errors",
            *arguments,
        ]
        return subprocess.run(command, input=json.dumps(document), text=True, capture_output=True)

    def do(self, *arguments: str, document: object = None) -> str:
        done = self.ask(*arguments, document=document)
        assert done.returncode == 0, f"kubectl {arguments}: {done.stderr}"
        return done.stdout


@contextlib.contextmanager
def api_server(folder: Path) -> Iterator[Cluster]:
    """An API server on loopback, with no node and no controllers."""
    port, token = free_port(), secrets.token_hex()
    client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", f"{folder}/key", "2048"], check=True)
    commands = [
        f"etcd --data-dir={folder}/etcd --listen-client-urls={client} --advertise-client-urls={client}"
        f" --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}",
        f"kube-apiserver --etcd-servers={client} --cert-dir={folder} --secure-port={port}"
        " --bind-address=127.0.0.1"
        f" --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file={folder}/tokens"
        f" --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=test --authorization-mode=RBAC"
        f" --service-account-key-file={folder}/key --service-account-signing-key-file={folder}/key",
    ]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in commands:
            stack.callback(
                stack.enter_context(subprocess.Popen(f"{TOOLS}/{command}".split(), stderr=log)).kill
            )
        cluster, deadline = Cluster(folder, port, token), time.monotonic() + 600
        while cluster.ask("get", "--raw=/readyz").returncode != 0:
            assert time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
            time.sleep(2)
        yield cluster


def admitted_pod(cluster: Cluster, name: str) -> Any:
    """Applies one Kustomize folder, and gives its pod as the API server accepts it."""
    print(cluster.do("apply", "--validate=strict", "-k", f"{DEPLOY}/kubernetes/{name}"))
    cluster.ask("create", "serviceaccount", "default")  # a controller's job
    template = json.loads(cluster.do("get", "deployment/gate", "-o=json"))["spec"]["template"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": template["spec"]}
    admitted = json.loads(cluster.do("create", "--dry-run=server", "-o=json", "-f-", document=pod))
    pod["spec"]["securityContext"]["seccompProfile"]["type"] = "Unconfined"
    assert "violates PodSecurity" in cluster.ask("create", "-f-", document=pod).stderr, "nothing is enforced"
    return admitted


def for_a_lone_kubelet(pod: Any) -> Any:
    """Replaces what needs a cluster: the claim, the secret, the account and the pod network."""
    spec = pod["spec"]
    [container], [state, *others] = spec["containers"], spec["volumes"]
    spec["volumes"] = [{"name": state["name"], "hostPath": {"path": "/srv/state"}}, *others]
    container["env"] = [
        {"name": container["env"][0]["name"], "value": "postgres://gate:secret@127.0.0.1/gate"}
    ]
    del spec["serviceAccount"], spec["serviceAccountName"]
    return {**pod, "metadata": {"name": "gate"}, "spec": {**spec, "hostNetwork": True}}


def main() -> None:
    install_tools()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with api_server(folder) as cluster:
            (folder / "pod.json").write_text(json.dumps(for_a_lone_kubelet(admitted_pod(cluster, "base"))))
            assert admitted_pod(cluster, "gvisor")["spec"]["runtimeClassName"] == "gvisor"
        print('the manifests pass Pod Security "restricted"', flush=True)
        files = [DEPLOY, TOOLS / "kubelet", folder / "pod.json"]
        with booted("debian13", [*files, built("stand-in") / "root.img"], memory="6G") as guest:
            need(guest, "bash /harness/deploy.sh images compose kubelet gvisor", 3600, show=True)


if __name__ == "__main__":
    main()
