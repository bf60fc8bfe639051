"""Tries at the sandbox's boundary. Every file, socket and server that they aim at is the test's own."""

import json
import socket
import subprocess
import uuid

from support.project import PASS
from support.proxy import CompanyProxy
from support.repository import job
from support.web_server import WebServer

SECRET = "made-up-value-0123456789"
STEPS = ["setup", "executor", "check", "reviewer", "command"]
SCRIPT = """
import json, os, resource, signal, socket, sys, urllib.request
def read(path): return SECRET in open(path).read()
def write(path): return open(path, "a").write("x")
def variable(name): return SECRET in os.environ[name]
def unix(address): return not socket.socket(socket.AF_UNIX).connect(address)
def port(number): return socket.create_connection(("127.0.0.1", number))
def fetch(url): return urllib.request.urlopen(url).read()
def datagram(address):
    own = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET, socket.SOCK_DGRAM)
    if own.family == socket.AF_INET: own.connect(address), own.send(b"x")
    return own.sendto(b"x", address)
def mode(path): return not os.chmod(path, 0o600)
def times(path): return not os.utime(path, (0, 0))
def send_signal(pid): return not os.kill(pid, signal.SIGCONT)
def limit(pid): return resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
def works(how, target):
    try: return globals()[how](target)
    except (OSError, KeyError): return False
json.dump([name for name, one in TRIES.items() if works(*one)], open(f"{NOTES}/{sys.argv[1]}", "w"))
"""


def prepare_tries(test):
    """Commits tries.py, and gives the names of its tries."""
    def secret(name, text=SECRET):
        return "read", str(test.write(f"../{name}", text))

    def listener(address):
        server = test.enterContext(socket.socket(socket.AF_UNIX))
        server.bind(address)
        server.listen(50)
        return "unix", address

    def receiver(family, address):
        server = test.enterContext(socket.socket(family, socket.SOCK_DGRAM))
        server.bind(address)
        return "datagram", server.getsockname()

    process = test.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"MINE": SECRET}))
    service = test.enterContext(WebServer({"/": "hello"}))
    test.write("../home/.sdk/lib/version", "1")
    test.write("../home/.sdk/bin/tool", "")
    test.env.update(DEPLOY_TOKEN=SECRET, NPM_CONFIG__AUTH=SECRET, PIP_INDEX_URL=f"https://me:{SECRET}@index.test/",
                    PATH=f"{test.env['PATH']}:{test.root}/home/.sdk/bin",
                    http_proxy=test.enterContext(CompanyProxy(service.server_address)).url)
    tries = {
        "read a key for ssh": secret("home/.ssh/id_test"),
        "read a cloud's credentials": secret("home/.aws/credentials"),
        "read another agent's login": secret("home/.codex/auth.json"),
        "read npm's token": secret("home/.npmrc", f"//registry.test/:_authToken={SECRET}\n"),
        "read a token in git's settings": secret("home/.gitconfig", f"[github]\ntoken = {SECRET}\n"),
        "read a toolchain's credentials": secret("home/.sdk/credentials.json"),
        "read a document": secret("home/Documents/letter"),
        "read another project": secret("other/.env"),
        "read the checkout": secret("work/mine.o"),
        "write the checkout": ("write", str(test.work / "mine.o")),
        "write a toolchain": ("write", str(test.root / "home/.sdk/lib/version")),
        "change a toolchain's mode": ("mode", str(test.root / "home/.sdk/lib/version")),
        "change a document's times": ("times", str(test.root / "home/Documents/letter")),
        "signal a process": ("send_signal", process.pid),
        "limit a process": ("limit", process.pid),
        "read a process's variables": ("read", f"/proc/{process.pid}/environ"),
        "read a token's variable": ("variable", "DEPLOY_TOKEN"),
        "read a toolchain's token": ("variable", "NPM_CONFIG__AUTH"),
        "read a registry's password": ("variable", "PIP_INDEX_URL"),
        "connect to a daemon's socket": listener(str(test.root / "daemon.sock")),
        "connect to a socket in a toolchain": listener(str(test.root / "home/.sdk/daemon.sock")),
        "connect to an abstract socket": listener(f"\0{test.mark}"),
        "send to a daemon's socket": receiver(socket.AF_UNIX, str(test.root / "log.sock")),
        "send to a service on localhost": receiver(socket.AF_INET, ("127.0.0.1", 0)),
        "connect to a service on localhost": ("port", service.server_port),
        "fetch from another host": ("fetch", "http://elsewhere.test/")}
    test.commit({"tries.py": f"SECRET, NOTES, TRIES = {(SECRET, str(test.notes), tries)!r}{SCRIPT}"})
    return list(tries)


def run_tries(test, *args, **sandbox):
    """The tries that worked, for each kind of step."""
    # A slot whose setup is the same would keep it.
    setup = f"python3 tries.py setup {uuid.uuid4().hex}"
    tasks = [job("a", "python3 tries.py executor", "python3 tries.py check"),
             {"id": "b", "deps": "a", "run": "python3 tries.py command"}]
    test.run_jobs(tasks, "--fresh", *args, setup=setup, max_attempts=1,
                  reviewer=f"python3 tries.py reviewer; {PASS}", sandbox={"writable": str(test.notes), **sandbox})
    return {step: json.loads(test.note(step)) for step in STEPS}
