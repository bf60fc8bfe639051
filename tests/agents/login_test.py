"""The real CLIs renew a login at a stand-in for their provider, whose refresh tokens work once."""

import base64
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from real_agents import RealAgents
from support.model_apis import Say

TASKS = [{"id": name, "prompt": "Do it.", "require_review": False} for name in "abc"]


def jwt(expiry):
    claims = {"exp": expiry, "https://api.openai.com/auth": {"chatgpt_account_id": "account"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


class TokenHandler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        """As a proxy it answers for every host itself, since claude's address for tokens cannot be set."""
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            TokenHandler(inner, self.client_address, self.server)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/oauth/token"):
            return self.send_error(404)
        with self.server.lock:
            is_valid = self.server.valid.encode() in body
            if is_valid:
                self.server.renewals += 1
            reply = json.dumps({"access_token": jwt(4 * 10**9), "refresh_token": self.server.valid,
                                "expires_in": 28800, "scope": "user:inference"} if is_valid else
                               {"error": "invalid_grant"}).encode()
        self.send_response(200 if is_valid else 400)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


class TokenServer(ThreadingHTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), TokenHandler)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=DNS:platform.claude.com", "-keyout", f"{certificate}.key", "-out", certificate],
                       check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, f"{certificate}.key")
        self.lock = threading.Lock()
        self.renewals = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    @property
    def valid(self):
        return f"refresh-{self.renewals}"

    def handle_error(self, *_):
        pass  # A CLI that wanted another host hangs up.


class Logins(RealAgents):
    def setUp(self):
        super().setUp()
        self.models = self.serve(lambda request: Say("Done."))
        self.tokens = self.enterContext(TokenServer(self.notes / "certificate"))
        self.addCleanup(self.tokens.shutdown)
        del self.env["ANTHROPIC_API_KEY"], self.env["OPENAI_API_KEY"]

    def test_parallel_claudes_renew_the_login_once_and_the_user_has_it(self):
        self.env.update(HTTPS_PROXY=self.tokens.url, NO_PROXY="127.0.0.1",
                        NODE_EXTRA_CA_CERTS=str(self.notes / "certificate"))
        login = self.at_home(".claude/.credentials.json", {"claudeAiOauth": {
            "accessToken": "expired", "refreshToken": self.tokens.valid, "expiresAt": 1000,
            "scopes": ["user:inference"]}})
        self.run_plan({"worker": "claude", "sandbox": "required", "tasks": TASKS}, "-j3")
        self.assertEqual(json.loads(login.read_text())["claudeAiOauth"]["refreshToken"], "refresh-1")
        self.assertEqual({request.key for request in self.models.requests}, {jwt(4 * 10**9)})

    def test_parallel_codexes_leave_the_user_the_renewed_login(self):
        self.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{self.tokens.url}/oauth/token"
        config = self.read("../home/.codex/config.toml")
        self.at_home(".codex/config.toml", f'chatgpt_base_url = "{self.tokens.url}"\n' +
                     config.replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true"))
        login = self.at_home(".codex/auth.json", {"last_refresh": "2020-01-01T00:00:00Z", "tokens": {
            "id_token": jwt(1), "access_token": jwt(1), "refresh_token": self.tokens.valid, "account_id": "account"}})
        self.run_plan({"worker": "codex", "sandbox": "required", "tasks": TASKS}, "-j3")
        self.assertEqual(json.loads(login.read_text())["tokens"]["refresh_token"], "refresh-1")
        self.assertEqual({request.key for request in self.models.requests}, {jwt(4 * 10**9)})
