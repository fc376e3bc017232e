"""The project's checks. The default sessions, but for `lint`, run on one installed wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from multiprocessing.pool import AsyncResult, ThreadPool
from pathlib import Path

import nox
from nox.command import CommandFailed

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "imports", "head_start", "tests", "types", "proofs", "conformance"]

ROOT = Path(__file__).resolve().parent
NOX = ROOT / ".nox"
# Compiling every module of every dependency takes longer than the rest of an install.
PIP = ("-m", "pip", "install", "--no-compile")
PINS = ("--constraint", str(ROOT / ".ci" / "constraints.txt"))
PACKAGES = ("mlcanon.spec", "mlcanon.reference", "mlcanon.conformance", "benchmarks")
CHECKERS = ("import-linter", "mypy", "scipy-stubs", "types-psutil")
TESTERS = ("hypothesis", "jsonschema", "pandas", "pytest", "pytest-xdist")
TOOLS = (*CHECKERS, *TESTERS)
PYTEST = ("pytest", "-q", "-n", "auto", "--dist", "loadgroup")
EXTRAS = "gymnasium,sklearn,statsmodels"
# Each of these markers has a session of its own.
APART = ("browser", "docs", "languages", "releases", "reproves", "slow")
USUAL = ("-m", f"not ({' or '.join(APART)})")
TYPES = ("mypy", "--strict", *(f"--package={name}" for name in PACKAGES))
PROOFS = ("mlcanon", "prove")
# A second job would spend as long on starting as it saves.
SMALL_PEERS = [("mlcanon", "check", peer, "--jobs", "1") for peer in ("statsmodels", "scipy")]
TEXTBOOK = ("mlcanon", "check", "textbook", "--strict", "--jobs", "1")
# Modules are compiled when first imported, and must stay so. Python takes "" for unset.
BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
# Test workers and targets already fill the cores, and BLAS threads would spin against them.
SETTINGS = {**BYTECODE, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# For `versions`: the Python, and how uv is to choose the releases of mlcanon's dependencies.
VERSIONS = {
    "oldest": ("3.11", "--resolution", "lowest-direct"),
    "intel_mac": ("3.11", "numba==0.62.*"),
    "3.12": ("3.12", *PINS),
    "3.13": ("3.13",),
}
# For `relations`: each package, with what it needs beside scikit-learn.
RELATED = {
    "mlcanon": (),
    "sklearn": (),
    "xgboost": ("xgboost-cpu==3.2.0",),
    "lightgbm": ("lightgbm==4.7.0",),
    "glum": ("glum==3.4.1",),
    "skglm": ("skglm==0.5",),
    "sklearnex": ("scikit-learn-intelex==2026.2.0",),
}
RIVALS = ("celer", "faiss-cpu", "glum", "lightgbm", "scikit-learn-intelex", "skglm", "xgboost-cpu")
# The measures of false alarms.
SOUND = (
    "tests/measures/test_false_alarms.py",
    "tests/measures/test_large_cases.py::test_sound_code_passes_at_every_size",
    "tests/measures/test_forms.py::test_sound_code_passes_in_every_form",
)
# The tests that lean most on Python and on the dependencies.
CORE = [
    "tests/spec/test_oracle.py",
    "tests/spec/test_printing.py",
    "tests/handbook/test_handbook_pages.py",
    *(f"tests/reference/test_{name}.py" for name in ("core", "core_threads", "stored")),
    *(f"tests/estimators/test_{name}.py" for name in ("classes", "supervised", "unsupervised")),
    *(
        f"tests/conformance/test_{name}.py"
        for name in ("check_command", "other_commands", "stored_files", "html", "stale_reports")
    ),
    "tests/conformance/test_pytest_plugin.py",
]

_shared: list[Path] = []
_uv: list[Path] = []
_started: dict[tuple[str, ...], AsyncResult[subprocess.CompletedProcess[str]]] = {}


def environment(session: nox.Session, folder: Path, *requirements: str) -> Path:
    """A virtual environment in which pip has installed these; the folder of its commands."""
    commands = folder / ("Scripts" if os.name == "nt" else "bin")
    if not commands.exists():  # virtualenv comes with nox, and is several times as fast as venv
        session.run(sys.executable, "-m", "virtualenv", "--no-periodic-update", folder, silent=True)
    if requirements:
        session.run(commands / "python", *PIP, *PINS, *requirements, env=BYTECODE, silent=True)
    return commands


def uv_program(session: nox.Session) -> Path:
    if not _uv:
        _uv.append(environment(session, NOX / "tools", "uv") / "uv")
    return _uv[0]


def uv(session: nox.Session, commands: Path, *arguments: str | Path) -> None:
    """Run uv for the environment that has these commands."""
    python = ("--python", commands / "python")
    session.run(uv_program(session), *arguments, *python, env=BYTECODE, silent=True)


def wheel_for(session: nox.Session, commands: Path) -> Path:
    """uv builds by way of the source archive, so no stale build folder can leak into the wheel."""
    dist = commands.parent / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    uv(session, commands, "build", "--out-dir", dist, ROOT)
    return next(dist.glob("*.whl"))


def with_wheel(session: nox.Session, name: str, extras: str, *others: str) -> Path:
    """An environment that holds today's wheel, even if it held one of the same version before."""
    commands = environment(session, NOX / name)
    wheel = (f"{wheel_for(session, commands)}[{extras}]", "--reinstall-package", "mlcanon")
    uv(session, commands, "pip", "install", *PINS, *wheel, *others)
    return commands


def with_torch(session: nox.Session, extras: str) -> Path:
    """pip installs it, because pip's own settings may choose a build without CUDA."""
    environment(session, NOX / "torch", "torch")
    return with_wheel(session, "torch", extras)


def shared(session: nox.Session) -> Path:
    """The commands of the environment that sessions share, so that kernels compile only once."""
    if not _shared:
        _shared.append(with_wheel(session, "wheel", EXTRAS, *TOOLS))
    return _shared[0]


def installed(session: nox.Session, *command: str) -> None:
    """Run a command beside the wheel, or wait for it if `head_start` has started it."""
    if command not in _started:
        session.run(shared(session) / command[0], *command[1:], env=SETTINGS)
        return
    session.log(" ".join(command))
    done = _started.pop(command).get()
    print(done.stdout, end="", flush=True)
    if done.returncode:
        session.error(f"{command[0]} exited with {done.returncode}")


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, on all code."""
    ruff = environment(session, NOX / "tools", "ruff") / "ruff"
    session.run(ruff, "check", ".")
    session.run(ruff, "format", "--check", ".")


@nox.session
def imports(session: nox.Session) -> None:
    """The spec and the reference stay independent."""
    installed(session, "lint-imports", "--no-cache")


@nox.session
def head_start(session: nox.Session) -> None:
    """Start commands of the later sessions, one at a time, to use what the tests leave idle."""
    commands, queue = shared(session), ThreadPool(1)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": os.environ | SETTINGS}
    for command in (TYPES, *SMALL_PEERS, TEXTBOOK, PROOFS):
        # The proofs have no timeout, so they can wait for the tests that sleep, which come last.
        nice = ["nice", "-n", "19"] if command == PROOFS and shutil.which("nice") else []
        line = [*nice, commands / command[0], *command[1:]]
        _started[command] = queue.apply_async(subprocess.run, [line], {**options, "text": True})


@nox.session
def types(session: nox.Session) -> None:
    """mypy --strict, on the source."""
    installed(session, *TYPES)


@nox.session
def tests(session: nox.Session) -> None:
    """pytest. Arguments after -- go to it."""
    installed(session, *PYTEST, *USUAL, *session.posargs)


@nox.session
def proofs(session: nox.Session) -> None:
    """Every law holds, and its false twin does not."""
    installed(session, *PROOFS)


@nox.session
def conformance(session: nox.Session) -> None:
    """The reference and its textbook code conform strictly, and the peers show no news."""
    installed(session, "mlcanon", "check", "reference", "--strict")
    installed(session, *TEXTBOOK)
    installed(session, "mlcanon", "check", "sklearn")
    for command in SMALL_PEERS:
        installed(session, *command)


@nox.session
def laws(session: nox.Session) -> None:
    """Beyond `proofs`: each twin has a counterexample, and each mistake breaks a law."""
    installed(session, *PYTEST, "-m", "reproves", *session.posargs)


@nox.session
def languages(session: nox.Session) -> None:
    """The templates and examples in Node, R and C. docs/languages.md lists what to install."""
    installed(session, *PYTEST, "-m", "languages", *session.posargs)


@nox.session
def browser(session: nox.Session) -> None:
    """The handbook and the HTML report in the system's Chromium and Firefox, both headless."""
    environment(session, shared(session).parent, "playwright")
    installed(session, "pytest", "-q", "-m", "browser", "tests/browser", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """The manual's slow examples. `tests` runs the others."""
    environment(session, shared(session).parent, "nox")
    installed(session, *PYTEST, "-m", "docs", *session.posargs)


@nox.session
def slow(session: nox.Session) -> None:
    """The tests that the default run has no time for."""
    installed(session, *PYTEST, "-m", "slow", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """The reference's speed beside its peers', on all cores. Try `-- --help`."""
    commands = with_wheel(session, "benchmarks", "sklearn")
    for peer in RIVALS:
        try:
            environment(session, commands.parent, peer)
        except CommandFailed:
            session.warn(f"{peer} does not install here, so it is left out")
    session.run(commands / "python", "-m", "benchmarks.speed", *session.posargs, env=BYTECODE)


@nox.session
def namesakes(session: nox.Session) -> None:
    """The estimators beside scikit-learn's, on real data or in its own tests. Try `-- --help`."""
    installed(session, "python", "-m", "benchmarks.namesakes", *session.posargs)


@nox.session
def verdicts(session: nox.Session) -> None:
    """Print the table of every target's verdicts. It needs all that `languages` does, and torch."""
    commands = with_torch(session, f"{EXTRAS},torch,xgboost,lightgbm")
    table = ROOT / "conformance" / "examples" / "table.py"
    session.run(commands / "python", table, *session.posargs, env=SETTINGS)


@nox.session
def mutation(session: nox.Session) -> None:
    """The share of the reference's mutants that the suite catches. Try `-- --help`."""
    installed(session, "python", "-m", "benchmarks.mutation", *session.posargs)


@nox.session
def faults(session: nox.Session) -> None:
    """Every realistic fault, named variant and slightly wrong output. `tests` runs a sample."""
    tests = ("tests/measures", *(f"--deselect={one}" for one in SOUND), "--seeds", "1")
    installed(session, *PYTEST, *tests, *session.posargs)


@nox.session
def false_alarms(session: nox.Session) -> None:
    """Sound code on every case of 100 seeds. Arguments after -- go to pytest."""
    installed(session, *PYTEST, *SOUND, "--seeds", "100", *session.posargs)


@nox.session
def releases(session: nox.Session) -> None:
    """Faults that old releases of other libraries shipped. It needs Python 3.7 and 3.11."""
    installed(session, "pytest", "-q", "-m", "releases", *session.posargs)


@nox.session
@nox.parametrize("package", list(RELATED), ids=list(RELATED))
def relations(session: nox.Session, package: str) -> None:
    """The relations on a whole package. For our own, on sound estimators too, over 20 seeds."""
    if package == "mlcanon":
        installed(session, *PYTEST, "-m", "", "-k", "raise_no_alarm", "--seeds", "20")
        return
    python = environment(session, NOX / "peers", "pandas", "scikit-learn", *RELATED[package])
    known = ROOT / "conformance" / "examples" / "relations" / f"{package}.json"
    options = ("--only", "relation", "--python", str(python / "python"), "--baseline", str(known))
    # On unsorted indices XGBoost may deadlock, and it compiles nothing.
    haste = ("--timeout", "4") if package == "xgboost" else ()
    installed(session, "mlcanon", "check", f"{package}:*", *options, *haste, *session.posargs)


@nox.session
def torch(session: nox.Session) -> None:
    """The torch target. It stands apart because torch is large."""
    commands = with_torch(session, "torch")
    session.run(commands / "mlcanon", "check", "torch", env=SETTINGS)


@nox.session
def boosters(session: nox.Session) -> None:
    """The xgboost and lightgbm targets, and the tests that need those libraries."""
    commands = with_wheel(session, "boosters", "sklearn,xgboost,lightgbm", *TESTERS)
    for target in ("xgboost", "lightgbm"):
        session.run(commands / "mlcanon", "check", target, env=SETTINGS)
    session.run(
        commands / "pytest", "-q", "-m", "slow", "-k", "lightgbm", "tests/conformance", env=SETTINGS
    )


@nox.session
@nox.parametrize("name", list(VERSIONS), ids=list(VERSIONS))
def versions(session: nox.Session, name: str) -> None:
    """The tests' core on other Pythons and releases. uv finds each Python, or fetches it."""
    (python, *choice), folder = VERSIONS[name], NOX / f"versions-{name}"
    session.run(uv_program(session), "venv", "--clear", "--python", python, folder, silent=True)
    commands = environment(session, folder)
    extras = [f"--extra={extra}" for extra in EXTRAS.split(",")]
    uv(session, commands, "pip", "install", "-r", ROOT / "pyproject.toml", *extras, *choice)
    uv(session, commands, "pip", "install", wheel_for(session, commands), *TESTERS)
    session.run(uv_program(session), "pip", "list", "--python", commands / "python")
    for program, *arguments in (
        ("mlcanon", "check", "reference", "--strict"),
        PROOFS,
        (*PYTEST, *USUAL, *(session.posargs or CORE)),
    ):
        session.run(commands / program, *arguments, env=SETTINGS)


@nox.session
def install(session: nox.Session) -> None:
    """As a user would, from the git URL and outside the checkout. Only scikit-learn is pinned."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        commands = environment(session, Path(folder, "venv"), "scikit-learn")
        session.run(commands / "python", *PIP, f"git+{ROOT.as_uri()}", silent=True)
        for arguments in ("check reference --strict", "prove", "check sklearn"):
            session.run(commands / "mlcanon", *arguments.split(), env=SETTINGS, silent=True)
