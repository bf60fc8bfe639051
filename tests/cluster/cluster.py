"""A real Slurm of two nodes on this machine, and a third that cannot see one folder."""

import atexit
import functools
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from support.project import wait_for
from support.repository import Repository

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmctldPidFile={root}/slurmctld.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdSpoolDir={root}/spool-%n
SlurmdPidFile={root}/%n.pid
SlurmdLogFile={root}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=DEFAULT CPUs=2 RealMemory=4000
NodeName=n1 NodeAddr=127.0.0.1 Port=17001
NodeName=n2 NodeAddr=127.0.0.1 Port=17002 Gres=gpu:1
NodeName=n3 NodeAddr=127.0.0.1 Port=17003
PartitionName=main Nodes=n1,n2 Default=YES MaxTime=120 PriorityTier=1
PartitionName=urgent Nodes=n1,n2 PriorityTier=2
PartitionName=apart Nodes=n3
"""


class Slurm:
    def __init__(self):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        atexit.register(folder.cleanup)
        self.root = Path(folder.name)
        self.root.chmod(0o755)
        self.unshared = self.root / "unshared"
        self.unshared.mkdir()
        (self.root / "slurm.conf").write_text(CONFIG.format(root=self.root))
        (self.root / "gres.conf").write_text("NodeName=n2 Name=gpu File=/dev/zero Flags=nvidia_gpu_env\n")
        (self.root / "munge.key").write_bytes(os.urandom(128))
        (self.root / "munge.key").chmod(0o600)
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": str(self.root / "slurm.conf")}
        self.daemons = {}
        self.serve("munged", "munged", "--foreground", "--force", f"--socket={self.root}/munge.socket",
                   *(f"--{name}-file={self.root}/munge.{name}" for name in ["key", "pid", "seed", "log"]))
        wait_for((self.root / "munge.socket").exists, "munged")
        self.serve("slurmctld", "slurmctld", "-D")
        for node in ["n1", "n2", "n3"]:
            self.start_node(node)
        self.wait_until_idle()

    def serve(self, name, *command):
        self.daemons[name] = subprocess.Popen(command, env=self.env, cwd=self.root, stdout=subprocess.DEVNULL,
                                              stderr=subprocess.DEVNULL)

    def start_node(self, node):
        """Each has a PID namespace, so that the end of its first process takes all of the node down."""
        hide = f"mount -t tmpfs none {self.unshared} && " if node == "n3" else ""
        self.serve(node, "unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "tini", "--", "sh", "-c",
                   f"{hide}exec slurmd -D -c -N {node}")

    def lose_node(self, node):
        self.daemons[node].send_signal(signal.SIGKILL)
        self.daemons[node].wait()
        self("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")

    def bring_back(self, node):
        self.start_node(node)
        self("scontrol", "update", f"NodeName={node}", "State=RESUME")
        self.wait_until_idle()

    def wait_until_idle(self):
        wait_for(lambda: set(self("sinfo", "-h", "-N", "-o", "%T").split()) == {"idle"}, "idle nodes")

    def __call__(self, *command):
        return subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def queue(self, columns="%T"):
        return self("squeue", "-h", "-o", columns).splitlines()


@functools.cache
def the_slurm():
    return Slurm()


class OnCluster(Repository):
    def setUp(self):
        super().setUp()
        self.slurm = the_slurm()
        self.slurm.wait_until_idle()
        self.env["SLURM_CONF"] = self.slurm.env["SLURM_CONF"]
        self.addCleanup(self.slurm, "scancel", "--user=root")

    def occupy(self, *options):
        """Another user's job, on every CPU of both nodes."""
        job = subprocess.Popen(["srun", "--quiet", "--job-name=other", "-N2", "-c2", *options, "sleep", "600"],
                               env=self.slurm.env, stderr=subprocess.DEVNULL)
        self.addCleanup(job.wait)
        self.addCleanup(self.slurm, "scancel", "--name=other")
        wait_for(lambda: "other RUNNING" in self.slurm.queue("%j %T"), "the other job")

    def steps(self, task):
        return [step for attempt in self.task(task)["attempts"] for step in attempt["steps"] if "node" in step]

    def end_submitting_host(self):
        """Kills this test's processes outside the nodes, all at one instant."""
        here = os.readlink("/proc/self/ns/pid")
        pids = [pid for pid in self.own_processes() if os.readlink(f"/proc/{pid}/ns/pid") == here]
        for number in [signal.SIGSTOP, signal.SIGKILL]:
            for pid in pids:
                os.kill(pid, number)
