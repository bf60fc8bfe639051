"""Skills, and what a project remembers from run to run."""

import sqlite3

from support.built_in import BuiltIn
from support.model_apis import Call
from support.project import PASS, Project, staffed
from support.repository import Repository, job

MIGRATION = {"id": "m", "prompt": "Add a database migration for the users table.",
             "validation": {"run": "test -e done || { echo 'line 7: set SCHEMA first'; false; }"}}
SIMILAR = "Write the migration that adds an index to the orders table."
LEARNER = 'if test $TGRUN_ATTEMPT = 1; then rm -f done; echo "I ran it bare"; else touch done; echo "I set SCHEMA"; fi'


class Told(Project):
    def prompt_for(self, text, **keys):
        self.run_plan(staffed([{"id": "t", "prompt": text}], "cat", **keys), "--fresh")
        return self.tgrun("result").stdout

    def skill(self, name, matter, folder=".tgrun", text=None):
        self.write(f"{folder}/skills/{name}/SKILL.md", f"---\n{matter}\n---\n{text or f'Text of {name}.'}\n")

    def skills_for(self, text):
        self.prompt_for(text, memory="off")
        return self.task("t")["attempts"][0].get("skills", [])


class Skills(Told):
    def test_each_folder_is_read_and_the_projects_skill_outranks_the_users(self):
        folders = [".tgrun", ".agents", ".claude", "../home/.config/tgrun", "../home/.agents", "../home/.claude"]
        for number, folder in enumerate(folders):
            self.skill(f"s{number}", "pinned: true", folder)
        self.skill("s0", "pinned: true", folders[-1], "The user's.")
        prompt = self.prompt_for("Anything")
        self.assertEqual([f"Text of s{number}." in prompt for number in range(6)], [True] * 6)
        self.assertNotIn("The user's.", prompt)
        self.assertIn("given the skill s0, the skill s1", self.tgrun("show", "t").stdout)
        self.assertIn("Text of s5.", self.tgrun("plan.yaml", "--dry-run").stdout)
        review, = self.run_folder().glob("logs/*.reviewer.prompt")
        self.assertNotIn("\n## Skill", review.read_text())

    def test_a_phrase_or_a_path_matches_and_a_manual_skill_never_does(self):
        self.skill("sql", "triggers: [database migration, índice, c++]")
        self.skill("web", "paths: 'src/**/*.{ts,tsx}'")
        self.skill("make", "metadata: {paths: 'Makefile, *.mk'}")
        self.skill("manual", "triggers: deploy\ndisable-model-invocation: true")
        self.skill("plain", "description: For: other tools")
        for text, skills in [("A Database\nMIGRATION, please", ["sql"]), ("Crie o ÍNDICE", ["sql"]),
                             ("Edit `./src/ui/app.tsx`.", ["web"]), ("See lib/rules.mk:12", ["make"]),
                             ("In C++20", ["sql"]), ("Take option c", []),
                             ("Deploy the migration of the database in lib/app.ts", [])]:
            self.assertEqual(self.skills_for(text), skills, text)

    def test_at_most_three_are_matched_within_24000_characters(self):
        for name in "abcd":
            self.skill(name, "triggers: [x, y]" if name == "d" else "triggers: x")
        self.assertEqual(self.skills_for("x y"), ["d", "a", "b"])
        self.skill("pin", "pinned: true", text="é" * 23_981)
        self.assertEqual(self.skills_for("x y"), ["pin", "d"])
        self.skill("pin", "pinned: true", text="é" * 30_000)
        self.assertIn(self.prompt_for("x y", memory="off").count("é"), range(23_900, 24_000))

    def test_a_file_as_people_save_it_reads_the_same_and_a_broken_one_is_named(self):
        self.write(".tgrun/skills/dos/skill.md", "\ufeff\r\n---\r\nName: crlf\r\nTriggers:\r\n  - x\r\n---\r\nHi\r\n")
        self.skill("broken", "name: b\ntriggers: [x")
        self.assertEqual(self.skills_for("x"), ["crlf"])
        self.assertRegex(self.tgrun("plan.yaml").stderr, r"left out: .*broken/SKILL.md:\d+:\d+: ")


class Memory(Told):
    def learn(self, **keys):
        return self.run_plan(staffed([MIGRATION], LEARNER, **keys), "--fresh")

    def kinds(self):
        return sorted(entry["kind"] for entry in self.json("memory")["entries"])

    def test_a_lesson_reaches_a_similar_task_and_no_unrelated_one(self):
        self.learn()
        self.assertEqual(self.kinds(), ["episode", "fact", "lesson"])
        self.assertNotIn("SCHEMA", self.prompt_for("Add a dark theme for the users of the settings page."))
        self.assertRegex(self.prompt_for(SIMILAR), r"> Tried: I ran it bare\n> Failed: .*set SCHEMA first\n"
                                                   r"> Then worked: I set SCHEMA\n\n> The task m .* was gated by")
        told = self.task("t")["attempts"][0]["recalled"]
        self.tgrun("memory", "forget", "all")
        self.assertEqual(self.json("replay", self.log())["tasks"][0]["attempts"][0]["recalled"], told)
        self.assertEqual([entry["kind"] for entry in told], ["lesson", "fact"])

    def test_it_is_a_projects_own_and_can_be_off(self):
        self.learn(memory="off")
        self.assertEqual(self.kinds(), [])
        self.learn()
        self.assertNotIn("SCHEMA", self.prompt_for(SIMILAR, memory="off"))
        self.assertEqual(self.json("memory", cwd=self.root / "home")["entries"], [])
        self.configure(memory="off")
        self.assertNotIn("SCHEMA", self.prompt_for(SIMILAR))

    def test_a_reviewer_is_told_nothing_of_an_earlier_account(self):
        self.learn()
        self.learn(reviewer=f'cat > review; test -z "$TGRUN_MCP_CONFIG" && {PASS}')
        self.assertNotIn("I ran it bare", self.read("review"))

    def test_a_lesson_that_recurs_is_a_skill_once_a_person_accepts_it(self):
        self.learn()
        self.assertEqual(self.json("memory")["candidates"], [])
        self.run_plan(staffed([{**MIGRATION, "prompt": SIMILAR}], LEARNER), "--fresh")
        candidate, = self.json("memory")["candidates"]
        self.assertIn(f"tgrun memory accept {candidate['id']}", self.tgrun("memory").stdout)
        self.assertEqual(self.skills_for("Another migration"), [])
        self.tgrun("memory", "accept", candidate["id"])
        self.assertEqual(self.skills_for("Another migration"), ["migration-lesson"])
        self.assertEqual(self.json("memory")["candidates"], [])

    def test_it_searches_and_what_is_forgotten_stays_so(self):
        plan = staffed([MIGRATION, {"id": "z", "run": "true", "validation": {"run": "cat z"}}],
                       LEARNER)
        self.run_plan(plan, expect=1)
        lesson, = self.json("memory", "search", 'bare" OR (*', "NEAR")
        self.assertIn("Tried: I ran it bare", self.tgrun("memory", "show", lesson["id"]).stdout)
        self.assertIn("no entry", self.tgrun("memory", "forget", lesson["id"], 999, expect=2).stderr)
        self.tgrun("memory", "forget", lesson["id"])
        self.tgrun("resume", expect=1)
        self.assertEqual(self.json("memory", "search", "bare"), [])
        self.assertNotIn(b"bare", next(self.store.glob("memory/*/memory.db")).read_bytes())

    def test_a_locked_damaged_or_newer_database_costs_a_warning(self):
        self.learn()
        file = self.json("memory")["file"]
        other = sqlite3.connect(file, isolation_level=None)
        other.execute("BEGIN EXCLUSIVE")
        self.assertRegex(self.learn().stderr, "without its memory: .* locked")
        other.execute("PRAGMA user_version = 99")
        other.execute("COMMIT")
        other.close()
        self.assertRegex(self.learn().stderr, "not remembered: .* format 99")
        self.write(file, "Not a database at all")
        self.assertIn("not a database", self.learn().stderr)
        self.assertEqual(self.read(file), "Not a database at all")
        self.tgrun("memory", "forget", "all")
        self.assertNotIn("warning", self.learn().stderr)


class Holdouts(Repository):
    def test_nothing_of_a_holdout_enters_the_memory(self):
        self.write("../hidden/secret.sh", "echo the answer is xyzzy; test -e right")
        check = {"run": "sh secret.sh", "holdout": "../hidden"}
        self.run_jobs([job("a", "test $TGRUN_ATTEMPT = 1 || touch right", check)])
        self.assertIn("a hold-out check exited", self.tgrun("memory", "search", "hold-out").stdout)
        self.assertNotRegex(next(self.store.glob("memory/*/memory.db")).read_bytes(), b"xyzzy|secret.sh")


class Lookups(BuiltIn):
    def test_a_worker_in_the_sandbox_recalls_and_expands_and_cannot_change_the_memory(self):
        self.run_jobs([job("a", "echo 'I tried the teapot'", "false", max_attempts=1)], expect=1)
        file = self.json("memory")["file"]
        tasks = [{"id": "long", "run": "seq 20000"}, {"id": "other", "run": "echo not yours"},
                 {"id": "t", "prompt": "Read #long", "deps": "long"}]
        recalled, middle, other, outside, written = self.results_of(
            Call("recall", {"query": "teapots"}), Call("expand", {"task": "long", "offset": 50_000}),
            Call("expand", {"task": "other"}), Call("expand", {"task": "../events.ndjson"}),
            Call("exec", {"command": f"echo >> {file}"}), tasks=tasks)
        self.assertIn("Tried: I tried the teapot", recalled)
        self.assertNotIn("\n11000\n", self.server.requests[0].text)
        self.assertIn("`expand` reads all of it", self.server.requests[0].text)
        self.assertRegex(middle, r"(?s)\n11000\n.*More at offset 70000 of 108894")
        self.assertEqual(["no dependency" in other, "no dependency" in outside, "Read-only" in written], [True] * 3)
