"""A task that loses a conflict resolves it once, as a short job."""

from support.project import PASS
from support.repository import Repository, await_note, job

KEEP_BOTH = "sed -i '/^[<=>]\\{7\\}/d'"


class Conflicts(Repository):
    def collide(self, names, script, **keys):
        """All start from the base."""
        for note in self.notes.iterdir():
            note.unlink()
        meet = "; ".join(['touch "$NOTES/$TGRUN_TASK"', *map(await_note, names)])
        self.run_jobs([job(name, f"{meet}; {script}") for name in names], f"-j{len(names)}", "--fresh",
                      **keys)
        return sorted(names, key=lambda name: len(self.failures(name)))

    def test_tasks_on_one_file_take_turns_and_each_resolves_once(self):
        names = [f"t{n}" for n in range(8)]
        self.collide(names, f"{KEEP_BOTH} README; grep -qx $TGRUN_TASK README || echo $TGRUN_TASK >> README",
                     sandbox="off")
        self.assertEqual(sorted(len(self.failures(name)) for name in names), [1] + [2] * 7)
        self.assertEqual(sorted(self.landed("README").splitlines()[1:]), names)

    def test_the_executor_is_shown_the_conflict_and_the_reviewer_the_resolution(self):
        script = ('cat > "$NOTES/told-$TGRUN_TASK"; touch own-$TGRUN_TASK; if test $TGRUN_ATTEMPT = 1; then '
                  f"echo $TGRUN_TASK | tee -a README > Cargo.lock; else {KEEP_BOTH} README Cargo.lock; fi")
        first, second = self.collide("ab", script, reviewer=f'cat > "$NOTES/judged-$TGRUN_TASK"; {PASS}')
        told, judged = self.note(f"told-{second}"), self.note(f"judged-{second}")
        self.assertTrue(told.startswith("Resolve a merge conflict."))
        self.assertRegex(told, rf"--- README, from line 1\n> A project.\n> <<<<<<< .*\n> {first}\n> =======\n")
        self.assertRegex(told, r"Cargo.lock is a lock file, so regenerate it.*`cargo update --workspace`")
        for prompt in told, judged:
            self.assertIn(f"meanwhile\n\n> {first}: Do {first}.", prompt)
        self.assertRegex(judged, r"(?s)Judge the resolution.*\n> -=======\n")
        self.assertNotIn(f"own-{second}", judged)

    def test_a_new_file_follows_its_renamed_folder_and_is_not_called_deleted(self):
        self.commit({"src/old": "old\n"})
        script = ('cat > "$NOTES/told"; case $TGRUN_TASK$TGRUN_ATTEMPT in a1) mv src lib;; b1) echo new > src/new;; '
                  '*) find lib -empty -name "new~*" -print -delete > "$NOTES/beside";; esac')
        self.collide("ab", script)
        self.assertEqual((self.landed("lib/old"), self.landed("lib/new")), ("old\n", "new\n"))
        self.assertEqual(len(self.note("beside").splitlines()), 2)
        self.assertIn("Two empty ones mean that NAME is new", self.note("told"))

    def test_a_newcomer_does_not_land_on_a_file_that_is_being_resolved(self):
        self.commit({"other": "0\n"})
        loser = ('if test $TGRUN_ATTEMPT = 1; then touch "$NOTES/began"; ' + await_note("go") +
                 '; echo b | tee -a README >> other; else touch "$NOTES/resolving"; ' + await_note("resolve") +
                 f"; {KEEP_BOTH} README; fi")
        newcomer = f"{await_note('resolving')}; {KEEP_BOTH} other; grep -q c other || echo c >> other"
        self.plan(self.jobs([job("a", f"{await_note('began')}; echo a >> README"), job("b", loser), job("c", newcomer),
                             job("d", f"{await_note('resolving')}; touch d")]))
        engine = self.start("plan.yaml", "-j4")
        self.wait_for_status(a="done")
        (self.notes / "go").touch()
        self.wait_for_status(d="done")
        (self.notes / "resolve").touch()
        self.assertEqual((engine.wait(), len(self.failures("b")), self.landed("other")), (0, 2, "0\nb\nc\n"))

    def test_a_resolution_that_drops_its_work_or_leaves_a_separator_goes_back(self):
        for slip, cause in [("sed -i '/^=======/,$d; /^<<<<<<</d' README", "none of its task's work is left"),
                            ("sed -i '/^[<>]/d' README", "`=======` or `>>>>>>>` in README"),
                            ("sed -i '/^[=>]/d; s/^</# /' README", "left conflict markers in README"),
                            ("sed -i '/^=/d; s/[0-9]/N/g' README", "`=======` or `>>>>>>>` in README")]:
            script = f"case $TGRUN_ATTEMPT in 1) echo $TGRUN_TASK >> README;; 2) {slip};; *) echo ab > README;; esac"
            self.assertIn(cause, self.failures(self.collide("ab", script)[1])[1])

    def test_a_separator_does_not_land_however_often_it_is_handed_in(self):
        script = ("case $TGRUN_ATTEMPT in 1) echo $TGRUN_TASK >> README;; 2|3) sed -i '/^[<>]/d' README;; "
                  f"*) {KEEP_BOTH} README;; esac")
        self.assertEqual(len(self.failures(self.collide("ab", script)[1])), 4)
        self.assertEqual(sorted(self.landed("README").splitlines()[1:]), ["a", "b"])

    def test_a_resolution_keeps_the_assertions_of_both_sides(self):
        self.commit({"tests/test_it.py": "assert True\n"})
        script = ("""case $TGRUN_ATTEMPT in 1) echo "assert '$TGRUN_TASK'" >> tests/test_it.py; touch $TGRUN_TASK;; """
                  f"""*) {KEEP_BOTH} tests/test_it.py; sed -i "/'$TGRUN_TASK'/d" tests/test_it.py;; esac""")
        second = self.collide("ab", script)[1]
        self.assertIn(f"it has dropped `assert '{second}'`", self.task(second)["why_unverified"])
