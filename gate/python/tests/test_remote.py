"""What only the remote form has."""

import http.server
import json
import socket
import threading

from support import Case, descendants

from gate_client import Gate, GateError


class Server(Case):
    def test_wrong_token(self):
        with self.assertRaises(GateError) as caught:
            Gate(self.serve()["url"], "wrong").check("1")
        self.assertEqual(caught.exception.code, "unauthorized")

    def test_rate_limit_says_how_long_to_wait(self):
        gate = Gate(**self.serve("--run-rate", "1"))
        gate.run("1")
        with self.assertRaises(GateError) as caught:
            gate.run("1")
        self.assertEqual(caught.exception.code, "rate_limited")
        self.assertGreater(caught.exception.retry_after, 0)

    def test_oversized_body_gets_the_servers_reason(self):
        with self.assertRaises(GateError) as caught:
            Gate(**self.serve()).check("#" * (70 << 20))
        self.assertEqual(caught.exception.code, "too_large")

    def test_close_ends_forgotten_repls(self):
        gate = Gate(**self.serve())
        gate.repl().run("1")
        self.assertTrue(descendants(self.server.pid))
        gate.close()
        self.until(lambda: not descendants(self.server.pid))

    def test_operators_options_are_refused(self):
        with self.assertRaisesRegex(ValueError, "allow, prelude"):
            Gate(url="http://127.0.0.1:1", token="t", allow=["network"], prelude="x = 1")
        with self.assertRaisesRegex(ValueError, "prelude"):
            Gate(url="http://127.0.0.1:1", token="t").run("1", prelude="x = 1")

    def test_bad_url_or_token(self):
        for options in [{"url": "localhost:80", "token": "t"}, {"url": "http://localhost"}, {"token": "t"}]:
            with self.subTest(options), self.assertRaises(ValueError):
                Gate(**options)


class OtherServers(Case):
    def ask(self, status, body):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            return Gate(url=f"http://127.0.0.1:{server.server_port}", token="t").check("1")

    def test_answers_that_are_no_result_raise(self):
        newer = json.dumps({"version": 2, "verdict": "allow", "files": []})
        for status, body, cause in [
            (502, "<html>", "502"),
            (307, "", "307"),
            (200, "<html>", "cannot read"),
            (200, "{}", "not a result"),
            (200, newer, "upgrade"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(GateError, cause):
                self.ask(status, body)

    def test_nothing_listens(self):
        with socket.socket() as reserved, self.assertRaises(GateError) as caught:
            reserved.bind(("127.0.0.1", 0))
            Gate(url=f"http://127.0.0.1:{reserved.getsockname()[1]}", token="t").check("1")
        self.assertEqual(caught.exception.code, "unavailable")
