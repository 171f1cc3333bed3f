"""Named hosts through every way in. TestNamedHosts, in Go, runs this in a network of its own.

There every name is 127.0.0.1, and a server for *.example.com answers /N with N bytes over HTTPS.
"""

import json
import os
import subprocess
import sys
import urllib.request

from support import BINARY, Case

PORT = int(os.environ["PEER_PORT"])
CERTIFICATE = os.environ["PEER_CERTIFICATE"]
HOSTS = [f"*.example.com:{PORT}", f"127.0.0.1:{PORT}"]
URL = f"https://api.example.com:{PORT}"
TRUST = [f"{name}={CERTIFICATE}" for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")]
SETTING = ["--python", sys.executable, "--read", CERTIFICATE, *(f"--env={pair}" for pair in TRUST)]
FLAGS = [*SETTING, *(f"--allow-host={host}" for host in HOSTS)]

CLIENTS = f"""
import asyncio, socket, ssl, subprocess, urllib.request
import httpx, requests

url, address = "{URL}/7", ("api.example.com", {PORT})
question = b"GET /7 HTTP/1.0\\r\\n\\r\\n"

async def with_asyncio():
    reader, writer = await asyncio.open_connection(*address, ssl=True)
    writer.write(question)
    async with httpx.AsyncClient() as client:
        return (await reader.read()).partition(b"\\r\\n\\r\\n")[2], (await client.get(url)).content

with ssl.create_default_context().wrap_socket(socket.socket(), server_hostname=address[0]) as plain:
    plain.connect(address)
    plain.sendall(question)
    bodies = [plain.makefile("rb").read().partition(b"\\r\\n\\r\\n")[2], *asyncio.run(with_asyncio())]
bodies += [requests.get(url).content, httpx.get(url).content, urllib.request.urlopen(url).read()]
bodies.append(subprocess.check_output(["curl", "-sS", url]))
print([len(body) for body in bodies])
"""
OWN_SERVER = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://localhost:{server.server_port}/").status)
"""


def download(size, url=URL):
    return f"import urllib.request\nlen(urllib.request.urlopen('{url}/{size}').read())"


class NamedHosts(Case):
    def run_code(self, code, *flags):
        command = [BINARY, "run", "--format", "json", *flags, "-c", code]
        done = subprocess.run(command, cwd=self.folder(), capture_output=True, text=True, check=False)
        self.assertTrue(done.stdout, done.stderr)
        return json.loads(done.stdout)

    def test_every_kind_of_client_with_a_configuration_and_a_log(self):
        config, log = self.folder() / "gate.toml", self.folder() / "log"
        config.write_text(f'allow = ["subprocess"]\nallow-hosts = {json.dumps(HOSTS)}\n')
        result = self.run_code(CLIENTS, *SETTING, "--config", config, "--audit", log)
        self.assertEqual(result.get("run", {}).get("stdout"), f"{[7] * 7}\n", result)
        traffic = result["run"]["usage"]["network"]
        self.assertEqual([(h["host"], h["connections"]) for h in traffic["hosts"]], [("api.example.com", 7)])
        self.assertEqual(json.loads(log.read_text().splitlines()[-1])["usage"]["network"], traffic)

    def test_the_rule_and_the_sandbox_refuse_the_same_host(self):
        code = download(1, "https://unlisted.test")
        denied = self.run_code(code, *FLAGS)
        self.assertEqual((denied["verdict"], denied.get("run")), ("deny", None))
        self.assertIn("--allow-host", denied["feedback"])
        refused = self.run_code(code, *FLAGS, "--warn-only")
        self.assertEqual(refused["run"]["usage"]["network"]["refusals"], 1)
        self.assertIn("--allow-host unlisted.test", refused["feedback"])

    def test_a_private_loopback(self):
        result = self.run_code(OWN_SERVER, "--allow", "loopback")
        self.assertEqual(result.get("run", {}).get("stdout"), "200\n", result)
        host = self.run_code(download(1, f"https://127.0.0.1:{PORT}"), "--allow", "loopback")
        self.assertIn("Connection refused", host["run"]["stderr"])

    def test_a_repl_counts_each_step_and_outlives_the_limit(self):
        options = {"python": sys.executable, "read": CERTIFICATE, "env": TRUST}
        with self.gate(allow_host=HOSTS, network_bytes="1MB", **options).repl() as repl:
            repl.run("kept = 42")
            for _ in range(2):
                self.assertEqual(repl.run(download(600_000)).value, 600_000)
            stopped = repl.run(download(2_000_000))
            self.assertEqual(stopped.status, "network")
            self.assertIn("--network-bytes", stopped.feedback)
            self.assertEqual(repl.run(download(3) + " + kept").value, 45)

    def test_a_server_measures_traffic_and_is_out_of_reach(self):
        server = self.serve(*FLAGS, "--allow-host", "127.0.0.1")
        client = self.gate(workspace=None, **server)
        self.assertEqual(client.run(download(5000)).value, 5000)
        self.assertEqual(client.run(download(5000), network_bytes=4000).status, "network")
        refused = client.run(download("healthz", server["url"]))
        self.assertFalse(refused.ok)
        self.assertIn("gate's own server", refused.feedback)

        state = self.server.args[self.server.args.index("--state") + 1]
        admin = subprocess.check_output(
            [BINARY, "token", "add", "boss", "--admin", "--state", state], text=True
        )
        headers = {"Authorization": f"Bearer {admin.strip()}"}
        with urllib.request.urlopen(
            urllib.request.Request(server["url"] + "/metrics", headers=headers)
        ) as page:
            metrics = page.read().decode()
        labels = f'host="*.example.com:{PORT}",user="user"'
        self.assertIn(f"gate_network_connections_total{{{labels}}} 2\n", metrics)
        self.assertIn('gate_network_refusals_total{host="127.0.0.1",user="user"} 1\n', metrics)
        self.assertRegex(metrics, r'gate_network_bytes_total\{direction="received",host="\*.*\} [1-9]')
