"""Installing Weft's peers, and running weft-bench on any of them."""
import csv
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SOURCES = sorted(str(path) for path in Path(__file__).with_name("weft-bench").glob("*.c"))
PEERS = Path(os.environ.get("PEERS", "~/.cache/weft-peers")).expanduser()
PACKAGES = {"ompi5": "openmpi=5.0.11", "mpich5": "mpich=5.0.2", "impi": "impi_rt=2021.17"}
TITLES = {"ompi5": "Open MPI", "mpich5": "MPICH", "impi": "Intel MPI", "weft": "Weft", "bare": "no MPI"}
LOOPBACK = {"FI_TCP_IFACE": "lo", "UCX_NET_DEVICES": "lo", "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "WEFT_IFACE": "lo"}


@dataclass(frozen=True)
class Setting:
    ranks: int
    tcp: bool

    @staticmethod
    def named(name: str) -> "Setting":
        """node, crowd, tcp, or a number of ranks."""
        return Setting(int(name) if name.isdigit() else 8 if name == "crowd" else 2, name == "tcp")


@dataclass(frozen=True)
class Batch:
    size: int
    cores: str
    figure: float


class Failed(Exception):
    """A run gave no figures. The text is one word, for the table."""


def peer_prefix(name: str) -> Path:
    prefix = PEERS / name
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", PACKAGES[name]],
                       check=True, stdout=sys.stderr)
    return prefix


def run_bounded(command: list[str], env: dict[str, str], limit_s: float) -> str:
    """The output goes to a file, since a peer's stray processes may keep a pipe open."""
    with tempfile.TemporaryFile("w+") as output:
        job = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL,
                               start_new_session=True)
        late = False

        def end_job(*_: object) -> None:
            nonlocal late
            os.killpg(job.pid, signal.SIGKILL if late else signal.SIGTERM)
            late = True
            signal.setitimer(signal.ITIMER_REAL, 2)

        # wait() with a timeout would poll, which shows in the time of a start.
        signal.signal(signal.SIGALRM, end_job)
        signal.setitimer(signal.ITIMER_REAL, limit_s)
        status = job.wait()
        signal.setitimer(signal.ITIMER_REAL, 0)
        if late or status:
            raise Failed("timeout" if late else "failed")
        output.seek(0)
        return output.read()


@dataclass(frozen=True)
class Implementation:
    name: str
    prefix: Path
    program: Path

    @staticmethod
    def peer(name: str, folder: Path) -> "Implementation":
        prefix = peer_prefix(name)
        headers = peer_prefix("mpich5") if name == "impi" else prefix  # Intel's runtime has none, but MPICH's ABI.
        subprocess.run(["gcc", "-O2", "-w", "-D_GNU_SOURCE", "-pthread", *SOURCES, f"-I{headers}/include",
                        f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmpi", "-o", folder / name], check=True)
        return Implementation(name, prefix, folder / name)

    def launcher(self, setting: Setting) -> tuple[list[str], dict[str, str]]:
        crowded, tcp = setting.ranks > len(os.sched_getaffinity(0)), setting.tcp
        command, env = [f"{self.prefix}/bin/mpiexec", "-n", str(setting.ranks)], {}
        if self.name == "weft" and tcp:
            env = {"WEFT_PROVIDER": "tcp"}
        elif self.name == "ompi5":
            command += ["--map-by", ":OVERSUBSCRIBE"] + (["--bind-to", "none"] if crowded else [])
            env = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp" if tcp else "self,sm,tcp"}
        elif self.name == "mpich5":
            command += ["-iface", "lo"] + ([] if crowded else ["-bind-to", "core"])
            env = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "MPIR_CVAR_NOLOCAL": str(int(tcp))}
        elif self.name == "impi":
            command += ["-iface", "lo"]
            env = {"I_MPI_ROOT": str(self.prefix), "FI_PROVIDER_PATH": f"{self.prefix}/lib", "FI_PROVIDER": "tcp",
                   "I_MPI_FABRICS": "ofi" if tcp else "shm:ofi", "I_MPI_SPAWN": "on"}
            if tcp:  # Its collectives use shared memory whatever the fabric.
                env |= {"I_MPI_SHM": "off", "I_MPI_COLL_INTRANODE": "pt2pt"}
        return command, {**os.environ, **LOOPBACK, **env}

    def time(self, setting: Setting, benchmark: str, sizes: str, limit_s: float) -> list[Batch]:
        """The benchmark "start" is the whole life of a job that does nothing."""
        command, env = self.launcher(setting)
        if self.name == "bare":
            benchmark = ("socket_" if setting.tcp else "memory_") + benchmark
        arguments = [] if benchmark == "start" else ["--batches", "--sizes", sizes, benchmark]
        begun = time.monotonic()
        output = run_bounded([*command, str(self.program), *arguments], env, limit_s)
        if benchmark == "start":
            return [Batch(0, "", (time.monotonic() - begun) * 1e6)]
        return [Batch(int(row["size"]), row["cores"], float(row["figure"]))
                for row in csv.DictReader(output.splitlines()) if row["cores"] != "moved"]
