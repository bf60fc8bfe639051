"""What a sandboxed step is given with no key, what the keys add, and what it is told when it lacks something."""

import json

from support.built_in import BuiltIn, script
from support.mounts import Mounts
from support.project import PASS
from support.proxy import CompanyProxy
from support.repository import Repository, await_note, job
from support.web_server import WebServer

TOKEN = "made-up-token-0123456789"


def fetch(url):
    return f"""python3 -c 'import urllib.request as u; print(u.urlopen("{url}").read().decode())'"""


def tunnel(host):
    """Asks the proxy for a tunnel, as for HTTPS, and speaks plain HTTP in it."""
    return f"""python3 -c 'import http.client as h, os; c = h.HTTPConnection(os.environ["https_proxy"][7:])
c.set_tunnel("{host}", 443); c.request("GET", "/"); print(c.getresponse().read().decode())'"""


class Reach(Repository):
    def program(self, name, text):
        path = self.write(f"../{name}", f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def output_of(self, command, expect=0, **keys):
        self.run_jobs([job("a", command)], "--fresh", expect=expect, max_attempts=1, **keys)
        return self.failures("a")[0] if expect else self.tgrun("result").stdout

    def behind_a_company_proxy(self):
        proxy = self.enterContext(CompanyProxy(self.enterContext(WebServer({"/": "hello"})).server_address))
        self.env.update(http_proxy=proxy.url.replace("//", "//me:p%40ss@"), HTTPS_PROXY=proxy.url)
        return proxy


class Files(Reach):
    def test_programs_on_path_find_their_installations_however_they_are_linked(self):
        home = self.root / "home"
        beside = 'cat "$(dirname "$(readlink -f "$0")")/{}"'
        for name, data in [(".sdk/bin/one", "../share/1"), ("apps/two-1.0/two", "lib/2"),
                           ("tools/node_modules/three/cli", "../needed/3")]:
            self.write(self.program(f"home/{name}", beside.format(data)).parent / data, data[-1])
        self.program("home/.pyenv/shims/four", "cat ~/.pyenv/versions/4")
        self.write("../home/.pyenv/versions/4", "4")
        self.write("../jdk/release", "5")
        (home / ".local/bin").mkdir(parents=True)
        (home / ".local/bin/two").symlink_to("../../apps/two-1.0/two")
        (home / ".local/bin/three").symlink_to(home / "tools/node_modules/three/cli")
        (self.root / "link").symlink_to(home)
        self.write("../home/.local/share/chat/history", "mine")
        self.env.update(HOME=f"{self.root}/link", JAVA_HOME=f"{self.root}/jdk", PATH=":".join(
            [*(f"{self.root}/link/{name}" for name in [".sdk/bin", ".local/bin", ".pyenv/shims"]), self.env["PATH"]]))
        command = 'one; two; three; four; cat "$JAVA_HOME/release"; test ! -e ~/.local/share/chat'
        self.assertEqual(self.output_of(command), "12345")

    def test_the_users_scripts_run_from_the_home_folder_and_a_models_do_not(self):
        self.write("../home/agents/words", "worked")
        self.program("home/agents/worker.sh", "cat ~/agents/words")
        self.program("home/check.sh", "test ! -e ~/agents")
        self.configure(workers={"w": {"run": "sh ~/agents/worker.sh"}, "r": {"run": PASS}}, worker="w", reviewer="r")
        tasks = [{"id": "a", "prompt": "Do it.", "max_attempts": 1, "validation": {"run": "$HOME/check.sh"}}]
        self.run_plan(tasks)
        self.assertEqual(self.tgrun("result").stdout, "worked")
        self.run_plan(tasks, "--fresh", "--from-model", expect=1)
        self.assertIn("/home/check.sh]}` in your config", self.task("a")["cause"])

    def test_a_step_may_change_its_own_copy_of_the_users_settings(self):
        mine = self.write("../home/.gitconfig", "[user]\nname = Mine\n")
        change = "! git config a.b && git config --global a.b c && git config a.b && git config --global user.name"
        self.run_jobs([job("a", change, change)], setup=change, max_attempts=1)
        self.assertEqual(mine.read_text(), "[user]\nname = Mine\n")

    def test_tools_keep_their_settings_and_lose_their_credentials(self):
        self.write("../home/.gitconfig", f"[include]\npath = .mine\n[commit]\ngpgsign = true\n"
                                         f'[url "https://{TOKEN}@git.test/"]\ninsteadOf = git:\n')
        self.write("../home/.mine", f"[alias]\nsave = commit -q --allow-empty -m x\n[http]\nextraHeader = {TOKEN}\n")
        self.write("../home/.config/pip/pip.conf", f"[global]\nindex-url = https://me:{TOKEN}@index.test/simple\n")
        self.write("../home/.m2/settings.xml", f"<settings><servers><id>{TOKEN}</id></servers><offline/></settings>")
        self.write("../home/.cargo/credentials.toml", TOKEN)
        self.write("../home/.cargo/config.toml", f'[registry]\ntoken = "{TOKEN}"\n[net]\nretry = 9\n')
        command = f"git save && ! grep -rl {TOKEN} ~ && cat ~/.config/pip/* ~/.cargo/c*.toml ~/.m2/s*"
        self.assertEqual(self.output_of(command),
                         "[global]\nindex-url = https://index.test/simple\n[registry]\n[net]\nretry = 9\n"
                         "<settings> <offline/></settings>")

    def test_a_credential_is_found_under_an_odd_name_and_on_a_line_of_its_own(self):
        for name, text in {".gitconfig": "[sendemail]\n smtpPass = s3cret-1\n[user]\n name = Kept\n",
                           ".cargo/config.toml": '[env]\nDB = "postgres://u:s3cret-2@db/x"\n',
                           ".yarnrc.yml": "npmAuthToken: >-\n  s3cret-3\nnodeLinker: kept\n",
                           ".gradle/gradle.properties": "githubPat=s3cret-4\nx=s3cret4f9a1c77b2e04d5f8a6b\n",
                           "bin/.env": "s3cret-5", "bin/deploy.pem": "s3cret-6"}.items():
            self.write(f"../home/{name}", text)
        self.env["PATH"] += f":{self.root}/home/bin"
        seen = self.output_of("cd; cat .gitconfig .cargo/config.toml .yarnrc.yml .gradle/*.properties bin/.env "
                              "bin/deploy.pem || true")
        self.assertEqual((seen.count("s3cret"), seen.lower().count("kept")), (0, 2))

    def test_the_plan_and_the_config_add_paths_and_variables(self):
        for name in "abc":
            self.write(f"../home/{name}/file", name)
        self.env.update(APP_ONE="1", APP_TWO="2", OTHER="3")
        self.configure(sandbox={"readable": "~/a", "variables": "APP_*"})
        self.assertEqual(self.output_of("cat ~/[abc]/file; echo $APP_ONE$APP_TWO$OTHER; ! touch ~/b/x",
                                        sandbox={"readable": "~/b"}, env={"DATA": "${HOME}/c"}), "abc12\n")

    def test_all_of_the_machine_can_be_made_readable_but_for_the_usual_credentials(self):
        self.write("../home/letter", "dear")
        self.write("../home/.ssh/id_test", TOKEN)
        self.assertEqual(self.output_of("cat ~/letter; touch ~/new /tmp/new; test ! -e ~/.ssh/id_test",
                                        sandbox={"readable": "/"}), "dear")

    def test_in_a_shared_folder_the_repository_around_it_is_there_without_its_token(self):
        self.commit({"part/file": ""})
        self.git("remote", "add", "origin", f"https://{TOKEN}@git.test/x")
        self.assertEqual(self.output_of("cat ../README; git remote get-url origin", isolation="shared", workdir="part"),
                         "A project.\nhttps://git.test/x\n")

    def test_a_cli_gets_its_own_providers_variables_and_no_others(self):
        self.program("bin/codex", """env > "$NOTES/env"; echo '{"type": "turn.completed"}'""")
        self.write("../home/.codex/config.toml", '[model_providers.own]\nenv_key = "GATEWAY_KEY"\n')
        self.env.update(PATH=f"{self.root}/bin:{self.env['PATH']}", OPENAI_API_KEY=TOKEN, GATEWAY_KEY=TOKEN,
                        ANTHROPIC_API_KEY=TOKEN, AWS_SECRET_ACCESS_KEY=TOKEN)
        self.output_of("true", worker="codex")
        self.assertEqual({line.partition("=")[0] for line in self.note("env").splitlines() if TOKEN in line},
                         {"OPENAI_API_KEY", "GATEWAY_KEY"})


class Network(Reach):
    def test_tasks_have_a_loopback_each_and_reach_an_allowed_service(self):
        service = self.enterContext(WebServer({"/": "hello"}))
        serve = ("python3 -c 'import socket, sys, os; s = socket.create_server((\"\", 8000)); os.system(sys.argv[1])' "
                 f"""'touch "$NOTES/$TGRUN_TASK"; {await_note("a")}; {await_note("b")}' && {fetch(service.url)}""")
        self.run_jobs([job(name, serve) for name in "ab"], "-j2", sandbox=self.sandbox(allow=service.host))
        self.assertEqual(self.tgrun("result", "b").stdout, "hello\n")

    def test_allowed_hosts_and_registries_are_reached_through_the_users_proxy_and_no_others(self):
        proxy = self.behind_a_company_proxy()
        self.write("../home/.npmrc", "registry=https://npm.test/\n")
        self.commit({".cargo/config.toml": '[registries.own]\nindex = "sparse+https://crates.test/"\n'})
        allowed = ["one.test", "a.b.many.test", "npm.test", "crates.test", "pypi.org"]
        refused = ["sub.one.test", "many.test", "notmany.test", "localhost"]
        command = "\n".join([*map(tunnel, allowed), fetch("http://one.test/"), *(f"! {tunnel(x)}" for x in refused)])
        self.assertEqual(self.output_of(command, sandbox={"allow": ["ONE.test", "*.many.test"]}), "hello\n" * 6)
        self.assertEqual(proxy.requests, [*(f"CONNECT {host}:443" for host in allowed), "GET http://one.test/"])
        self.assertIn("Proxy-Authorization: Basic bWU6cEBzcw==", proxy.headers[-1])
        self.assertEqual([step["refused"] for step in self.task("a")["attempts"][0]["steps"] if "refused" in step],
                         [[f"{host}:443" for host in refused]])
        self.assertIn("was refused sub.one.test:443, many.test:443", self.tgrun("show", "a").stdout)

    def test_a_proxy_that_only_a_tools_settings_name_is_used_and_is_itself_out_of_reach(self):
        proxy = self.enterContext(CompanyProxy(self.enterContext(WebServer({"/": "hello"})).server_address))
        self.write("../home/.condarc", f"channels: [https://conda.test/main]\nproxy_servers:\n  https: {proxy.url}\n")
        connect = f"""python3 -c 'import socket; socket.create_connection(("localhost", {proxy.server_address[1]}))'"""
        self.assertEqual(self.output_of(f"{tunnel('conda.test')} && ! grep proxy ~/.condarc && ! {connect}"), "hello\n")

    def test_a_named_host_with_a_port_is_reached_by_a_client_that_knows_no_proxy(self):
        service = self.enterContext(WebServer({"/": "hello"}))
        Mounts(self).bind(self.write("../hosts", "127.0.0.1 localhost db.test\n"), "/etc/hosts")
        host = f"db.test:{service.server_port}"
        self.assertEqual(self.output_of(f"no_proxy=db.test {fetch(f'http://{host}')}", sandbox={"allow": host}),
                         "hello\n")
        # A pattern lets in names of anybody's, so none of them may lead to this machine.
        self.assertIn(f"refused {host}", self.output_of(fetch(f"http://{host}"), sandbox={"allow": "*.test"}, expect=1))

    def test_an_agent_cannot_name_a_registry_for_a_later_step(self):
        proxy = self.behind_a_company_proxy()
        for isolation in ["worktree", "shared"]:
            self.run_jobs([job("a", "echo registry=https://its.test/ > .npmrc", f"! {tunnel('its.test')}")], "--fresh",
                          isolation=isolation)
        self.assertEqual(proxy.requests, [])

    def test_a_search_grant_opens_public_hosts_for_its_executor_alone(self):
        self.behind_a_company_proxy()
        self.run_jobs([job("a", f"{tunnel('any.test')} && ! {tunnel('127.0.0.2')}", f"! {tunnel('any.test')}",
                           tools="websearch")], max_attempts=1)

    def test_only_the_setup_gets_the_credential_that_is_named_for_it(self):
        registry = self.enterContext(WebServer({"/": "package"}))
        self.write("../home/.npmrc", f"registry={registry.url}/\n//{registry.host}/:_authToken=${{NPM_TOKEN}}\n")
        self.env["NPM_TOKEN"] = TOKEN
        setup = {"run": f'grep -q NPM_TOKEN ~/.npmrc && test "$NPM_TOKEN" = {TOKEN} && {fetch(registry.url)}',
                 "env": {"NPM_TOKEN": "${NPM_TOKEN}"}}
        self.output_of('test -z "$NPM_TOKEN" && ! grep NPM_TOKEN ~/.npmrc', setup=setup)
        self.assertRegex(self.run_jobs([job("a", "true")], "--fresh", setup=f"{setup['run']} -B", expect=1).stderr,
                         r"hides the variable NPM_TOKEN.*setup: \{run: …, env: \{NPM_TOKEN")


class Offline(BuiltIn):
    def test_without_the_network_a_worker_still_reaches_its_provider_and_nothing_else(self):
        service = self.enterContext(WebServer({"/": "hello"}))
        plan = self.agent_plan(script(), sandbox=self.sandbox(network=False, allow=service.host))
        plan["tasks"][0]["validation"] = [{"run": f"! {fetch(url)}"} for url in [service.url, self.server.url]]
        self.run_plan(plan)
        self.assertEqual((bool(self.server.answered), service.logins), (True, []))


class Explanations(Reach):
    def cases(self):
        service = self.enterContext(WebServer({"/": "hello"}))
        self.behind_a_company_proxy()
        self.env.update(DATABASE_URL="x", no_proxy="localhost")
        data = self.write("../home/data/set", "x").resolve()
        return [(fetch("http://api.test/") + " # as curl would", "sandbox", {"allow": ["api.test"]},
                 'sandbox: {allow: ["api.test"]}'),
                (fetch(service.url), "sandbox", {"allow": [service.host]}, f'sandbox: {{allow: ["{service.host}"]}}'),
                ("""python3 -c 'import os; os.environ["DATABASE_URL"]'""", "env", {"DATABASE_URL": "${DATABASE_URL}"},
                 'env: {DATABASE_URL: "${DATABASE_URL}"}'),
                ("cat ~/data/set", "sandbox", {"readable": [str(data)]}, f"sandbox: {{readable: [{data}]}}")]

    def test_a_failure_names_the_line_that_mends_it(self):
        for command, key, value, line in self.cases():
            tasks = [job("a", "true", command, max_attempts=1)]
            self.assertIn(f"`{line}`", self.run_jobs(tasks, "--fresh", expect=1).stderr)
            self.run_jobs(tasks, "--fresh", **{key: value})
        self.assertNotIn("sandbox", self.output_of("cat ~/nothing; echo $UNSET; exit 1", expect=1))

    def test_doctor_finds_them_in_checks_and_commands_and_says_what_a_step_reaches(self):
        cases = self.cases()
        self.plan(self.jobs([job("a", "true", *(case[0] for case in cases)),
                             *({"id": f"c{n}", "run": case[0]} for n, case in enumerate(cases))]))
        found = self.json("doctor", "plan.yaml", expect=1)
        for subject in ["check of a", "reach of task c"]:
            remedies = [one["remedy"] for one in found if one["state"] == "problem" and subject in one["subject"]]
            self.assertEqual([f"`{case[3]}`" in remedy for case, remedy in zip(cases, remedies)], [True] * 4, remedies)
        self.assertRegex(self.tgrun("doctor", "plan.yaml", expect=1).stdout,
                         f"(?s)reach of the executor w.*hosts: .*pypi.org.*files: .*{self.notes}.*variables: .*NOTES")

    def test_a_wrong_entry_is_refused_and_a_model_may_write_none(self):
        for entry, words in [({"allow": "https://a.test/"}, "write a host"), ({"allow": "localhost"}, "needs a port"),
                             ({"readable": "~/none"}, "does not exist"), ({"variables": "A B"}, "no variable's name")]:
            self.plan(self.jobs([job("a", "true")], sandbox=entry))
            self.assertIn(words, self.tgrun("validate", "plan.yaml", expect=2).stderr)
        wider = [{"sandbox": {key: value}} for key, value in
                 [("allow", "a.test"), ("readable", "/"), ("variables", "A"), ("network", True)]]
        for keys in [*wider, {"setup": {"run": "true", "env": {"A": "${A}"}}, "isolation": "worktree"}]:
            self.plan(json.dumps({"tasks": [{"id": "a", "run": "true"}], **keys}))
            self.tgrun("validate", "plan.yaml")
            self.assertIn("not for a plan that a model wrote",
                          self.tgrun("validate", "plan.yaml", "--from-model", expect=2).stderr)
