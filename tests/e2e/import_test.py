"""Plans made of other tools' task lists."""

import json

import yaml
from support.project import PASS, Project


def bead(name, *links, **keys):
    dependencies = [{"issue_id": name, "depends_on_id": other, "type": kind} for kind, other in links]
    return json.dumps({"id": name, "title": f"Do {name}", "status": "open", "dependencies": dependencies, **keys})


SPEC_KIT = """# Tasks: Boats
<!--
- [ ] T900 In a comment
-->
## Phase 1: Setup
- [ ] T001 Lay the keel
- [X] T002 Buy wood
- [ ] T003 [P] Cut planks
  - in oak
- [ ] **T004** [p] Cut ribs

## Phase 2: User Story 1 - Sail
**Independent Test**: It moves in wind
### Tests for User Story 1
- [ ] T005 [P] [US1] Test the sail
### Implementation
- [ ] T006a [P] [US1] Sew the sail

## Phase 3: User Story 2 - Row
* [ ] T007 [US2] Carve oars (depends on T001-T003, T099)

## Phase 4: Polish
- [ ] T008 Paint
- [ ] T008 Launch
- [ ] Celebrate
```
- [ ] T901 In a fence
```
"""


class Import(Project):
    def imported(self, text, *args):
        """The plan's tasks by id, and what was said."""
        self.write("list", text)
        done = self.tgrun("import", "list", *args)
        self.plan(done.stdout)
        self.tgrun("validate", "plan.yaml", "--strict")
        return {task["id"]: task for task in yaml.load(done.stdout, yaml.CBaseLoader)["tasks"]}, done.stderr

    def edges(self, tasks):
        return {name: " ".join(task.get("deps", [])) for name, task in tasks.items()}

    def test_what_is_written_another_way_is_taken_or_named(self):
        tasks, said = self.imported("## User Story 1\n- [~] T001 a; nothing depends on T001\n"
                                    "## User Story 2\n1. [ ] T002 b\n"
                                    "## Dependencies\n- T002 depends on T001\n- T001 blocks T002\n")
        self.assertEqual(self.edges(tasks), {"T001": "", "T002": "T001"})
        self.assertIn("list:7:1: warning: this line about T001", said)
        tasks, said = self.imported("\n".join([
            bead("e", ("blocks", "f"), issue_type="epic"), bead("f", ("blocks", "e"), issue_type="epic"),
            bead("g", issue_type="epic", acceptance_criteria="It floats"), bead("g.1", ("block", "e"))]))
        self.assertIn("It floats", tasks["g.1"]["prompt"])
        self.assertRegex(said, r'(?s)e -> f -> e.*unknown type "block"')
        tasks, _ = self.imported(json.dumps({"tasks": [{"id": "1.1", "title": "a"},
                                                       {"id": "1.2", "title": "b", "dependencies": ["1.1"]}]}))
        self.assertEqual(self.edges(tasks), {"1.1": "", "1.2": "1.1"})

    def test_task_master_keeps_the_open_tasks_and_names_every_oddity(self):
        steps = [{"id": 1, "title": "Old", "status": "done"}, {"id": 2, "title": "A", "dependencies": ["2.3", 9]},
                 {"id": 3, "title": "B", "dependencies": [2, "4.1"]}, {"id": 3, "title": "C"}]
        listed = [{"id": 1, "title": "x", "status": "Completed"},
                  {"id": "2", "title": "null", "details": "See #3.", "dependencies": [1, "3.1", 5, 77],
                   "testStrategy": "run: rm it", "priority": "critical", "subtasks": steps},
                  {"id": 3, "title": "Later", "status": "in-progress", "testStrategy": None},
                  {"id": 5, "title": "x", "status": "deferred"}]
        tasks, said = self.imported(json.dumps({"next": {"tasks": listed[2:3]}, "master": {"tasks": listed}}, indent=1),
                                    "--gate", "make test")
        self.assertEqual(self.edges(tasks), {"2": "3", "3": ""})
        self.assertEqual((tasks["2"]["validation"], tasks["2"]["priority"]),
                         ([{"run": "make test"}, {"expect": "run: rm it"}], "9"))
        self.assertRegex(tasks["2"]["prompt"],
                         r"(?s)\Anull\n\nSee 3\..*Old \(done already\).*B \(after 2.2, 4.1\).*: C")
        for part in ["2 tasks with 1 edge from Task Master. Left out: 1 finished, 1 set aside (5)", "another: next",
                     '"77", which does not exist', '"5", which is not done', "2.9, which does not exist",
                     "cycle: 2.2 -> 2.3 -> 2.2", "have the id 2.3", "does not wait for task 4"]:
            self.assertIn(part, said)
        self.assertEqual(self.json("import", "list", "--tag", "next")["tasks"], 1)
        self.assertEqual(self.imported(json.dumps({"meta": {}, "tasks": listed}))[0].keys(), tasks.keys())

    def test_beads_orders_through_parents_and_makes_epics_phases(self):
        tasks, said = self.imported("\n".join([
            bead("ship", ("blocks", "e"), ("related", "base"), priority=0, acceptance_criteria="It is out"),
            bead("e.1", ("blocks", "e")), bead("part", ("parent-child", "e"), ("waits-for", "e.1")),
            bead("e", ("blocks", "base"), ("blocks", "part"), issue_type="epic", description="The whole"),
            bead("base", ("blocks", "old")), bead("old", status="closed"),
            bead("rescue", ("conditional-blocks", "ship")), bead("mr", issue_type="merge-request")]))
        self.assertEqual(self.edges(tasks), {"ship": "e.1 part base", "e.1": "base", "part": "e.1 base", "base": ""})
        self.assertEqual((tasks["part"]["phase"], tasks["ship"]["priority"], tasks["ship"]["validation"]),
                         ("e", "9", [{"expect": "It is out"}]))
        self.assertIn("The whole", tasks["e.1"]["prompt"])
        self.assertRegex(said, r"list:2:1: .*own parent.*\nlist:7:1: .*only if ship fails.*\n"
                               r".*1 finished, 1 epic, 2 set aside \(rescue, mr\)")

    def test_spec_kit_takes_its_order_from_phases_and_spares_failing_tests_the_gate(self):
        tasks, said = self.imported(SPEC_KIT, "--gate", "make test")
        self.assertEqual(self.edges(tasks), {
            "T001": "", "T003": "T001", "T004": "T001", "T005": "T003 T004", "T006a": "T005",
            "T007": "T003 T004 T001", "green-3": "T006a T007", "T008": "green-3", "T008-2": "T008"})
        ungated = [name for name, task in tasks.items() if {"run": "make test"} not in task.get("validation", [])]
        self.assertEqual(ungated, ["T005", "T006a", "T007"])
        self.assertEqual(tasks["T006a"]["validation"], [{"expect": "It moves in wind"}])
        self.assertIn("Cut planks\n  - in oak", tasks["T003"]["prompt"])
        self.assertRegex(said, r'(?s)"T099", which does not exist.*is taken on line 23.*list:25:1: .*no id.*1 finished')

    def test_a_list_as_windows_saves_it_gives_the_same_plan(self):
        for text in [SPEC_KIT, bead("a") + "\n" + bead("b", ("blocks", "a")),
                     json.dumps({"tasks": [{"id": 1, "title": "x"}]}, indent=1)]:
            self.assertEqual(self.imported("\ufeff\r\n" + text.replace("\n", "\r\n") + "\r\n\r\n")[0],
                             self.imported(text)[0])

    def test_no_break_spaces_hide_no_heading_and_no_checkbox(self):
        self.assertEqual(self.imported(SPEC_KIT.replace(" ", "\u00a0"))[0], self.imported(SPEC_KIT)[0])

    def test_any_text_reaches_the_worker_as_it_was(self):
        text = "a: b # c\n```\n\ttab \x1b[31m \u2028 🚤\n```\n- ${HOME} \"'"
        self.imported(bead("a", description=text))
        self.write("../home/.config/tgrun/config.yaml",
                   json.dumps({"workers": {"w": {"kind": "command", "run": "cat > prompt"},
                                           "r": {"kind": "command", "run": PASS}}}))
        self.tgrun("plan.yaml", "--worker", "w", "--reviewer", "r")
        self.assertIn(text, self.read("prompt"))

    def test_what_makes_no_plan_is_refused_with_its_place(self):
        for text, cause in [(bead("a", ("blocks", "b")) + "\n" + bead("b", ("blocks", "a")), "cycle: a -> b -> a"),
                            (bead("a") + '\n{"id": "b", ', "list:2:13: not valid JSON"),
                            ('{"id": \n' + bead("a"), "list:1:8: not valid JSON"),
                            (bead("a", status="closed"), "no task is open; 1 are finished"),
                            (bead("a b"), "may not hold whitespace"), ('{"tasks": [{"title": "x"}]}', "has no id"),
                            ('{"a": {"tasks": []}, "b": {"tasks": []}}', "--tag: a, b"), ("{}", "holds no list"),
                            ("- [ ] T1 x\n```\n- [ ] T2 y", "list:2:1: a code fence"), ("Hello", "is neither"),
                            (b"- [ ] T1 caf\xe9", "list:1:13: this is not UTF-8")]:
            self.write("list", text)
            done = self.tgrun("import", "list", expect=2)
            self.assertEqual(done.stdout, "")
            self.assertIn(cause, done.stderr)
