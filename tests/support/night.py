"""A run that has ended, for tests of what its owner does next."""

from support.repository import Repository, job

KEEP_BOTH = "sed -i '/^[<=>]\\{7\\}/d'"
NOTED = 'echo $TGRUN_TASK >> "$NOTES/paid"; cat > "$NOTES/told-$TGRUN_TASK"; '


def noted(name, script, *checks, **keys):
    """A job that leaves word of each time that it is paid for, and of its prompt."""
    return job(name, NOTED + script, *checks, **keys)


def maker(name, **keys):
    return noted(name, f"echo $TGRUN_ATTEMPT > {name}", f"test -f {name}", **keys)


class Night(Repository):
    def night(self, tasks, expect=0, **keys):
        """One at a time, so that they land in their order."""
        done = self.run_jobs(tasks, "-j1", expect=expect, **{"sandbox": "off", **keys})
        self.paid()
        return done

    def paid(self):
        """The tasks whose executors have run since the last call."""
        names = (self.note("paid") or "").split()
        (self.notes / "paid").unlink(missing_ok=True)
        return names

    def work_on_branch(self):
        return sorted(set(self.landed_files()) - {"README", ".gitignore"})

    def assert_verified(self, *names):
        self.assertEqual([task["id"] for task in self.json("status")["tasks"] if task["verified"]], list(names))
        self.tgrun("verify", "--at-tip")
