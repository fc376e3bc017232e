"""The project's checks. The default sessions, but for `lint`, run on one installed wheel."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "imports", "types", "tests", "proofs", "conformance"]

ROOT = Path(__file__).resolve().parent
PINS = ("--constraint", str(ROOT / ".ci" / "constraints.txt"))
PACKAGES = ("mlcanon.spec", "mlcanon.reference", "mlcanon.conformance", "benchmarks")
CHECKERS = ("import-linter", "mypy", "scipy-stubs")
TOOLS = (*CHECKERS, "hypothesis", "jsonschema", "pytest", "pytest-xdist")
PYTEST = ("pytest", "-q", "-n", "auto", "--dist", "loadgroup")
EXTRAS = "gymnasium,sklearn,statsmodels"
PEERS = ("sklearn", "statsmodels", "scipy")
SETTINGS = {
    # Test workers and targets already fill the cores, and BLAS threads would spin against them.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Modules are compiled when first imported, and must stay so.
    "PYTHONDONTWRITEBYTECODE": None,
}

_shared: list[Path] = []


def environment(session: nox.Session, folder: Path, *requirements: str) -> Path:
    """A virtual environment with these installed; the folder of its commands."""
    commands = folder / ("Scripts" if os.name == "nt" else "bin")
    if not commands.exists():
        session.run(sys.executable, "-m", "venv", folder)
    # Compiling every module of every dependency takes longer than the rest of the install.
    pip = (commands / "python", "-m", "pip", "install", "--no-compile", *PINS)
    session.run(*pip, *requirements, silent=True)
    return commands


def build_wheel(session: nox.Session) -> str:
    """By way of the source archive, so that no stale build folder can leak into it."""
    commands, dist = environment(session, ROOT / ".nox" / "tools", "build"), ROOT / ".nox" / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    session.run(commands / "python", "-m", "build", "--outdir", dist, ROOT, silent=True)
    return str(next(dist.glob("*.whl")))


def with_wheel(session: nox.Session, name: str, extras: str, *others: str) -> Path:
    """An environment that holds today's wheel, even if it held one of the same version before."""
    folder, wheel = ROOT / ".nox" / name, build_wheel(session)
    if folder.exists():
        environment(session, folder, "--force-reinstall", "--no-deps", wheel)
    return environment(session, folder, f"{wheel}[{extras}]", *others)


def installed(session: nox.Session, command: str, *arguments: str) -> None:
    """Run a command beside the wheel. Sessions share it, so the kernels compile only once."""
    if not _shared:
        _shared.append(with_wheel(session, "wheel", EXTRAS, *TOOLS))
    session.run(_shared[0] / command, *arguments, env=SETTINGS)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, on all code."""
    ruff = environment(session, ROOT / ".nox" / "tools", "ruff") / "ruff"
    session.run(ruff, "check", ".")
    session.run(ruff, "format", "--check", ".")


@nox.session
def imports(session: nox.Session) -> None:
    """The spec and the reference stay independent."""
    installed(session, "lint-imports", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """mypy --strict, on the source."""
    installed(session, "mypy", "--strict", *(f"--package={name}" for name in PACKAGES))


@nox.session
def tests(session: nox.Session) -> None:
    """pytest. Arguments after -- go to it."""
    installed(session, *PYTEST, "-m", "not (reproves or languages or releases)", *session.posargs)


@nox.session
def proofs(session: nox.Session) -> None:
    """Every law holds, and its false twin does not."""
    installed(session, "mlcanon", "prove")


@nox.session
def conformance(session: nox.Session) -> None:
    """The reference conforms strictly, and the peers show no news."""
    installed(session, "mlcanon", "check", "reference", "--strict")
    for peer in PEERS:
        installed(session, "mlcanon", "check", peer)


@nox.session
def laws(session: nox.Session) -> None:
    """Beyond `proofs`: each twin has a counterexample, and each mistake breaks a law."""
    installed(session, *PYTEST, "-m", "reproves", *session.posargs)


@nox.session
def languages(session: nox.Session) -> None:
    """The templates and examples in Node, R and C. docs/languages.md lists what to install."""
    installed(session, *PYTEST, "-m", "languages", *session.posargs)


@nox.session
def verdicts(session: nox.Session) -> None:
    """Print the table of every target's verdicts. It needs all that `languages` does, and torch."""
    commands = with_wheel(session, "torch", f"{EXTRAS},torch")
    table = ROOT / "conformance" / "examples" / "table.py"
    session.run(commands / "python", table, *session.posargs, env=SETTINGS)


@nox.session
def mutation(session: nox.Session) -> None:
    """The share of the reference's mutants that the suite catches. Try `-- --help`."""
    installed(session, "python", "-m", "benchmarks.mutation", *session.posargs)


@nox.session
def faults(session: nox.Session) -> None:
    """Every realistic fault, named variant and slightly wrong output. `tests` runs a sample."""
    tests = ("tests/measures", "--ignore=tests/measures/test_false_alarms.py", "--seeds", "1")
    installed(session, *PYTEST, *tests, *session.posargs)


@nox.session
def false_alarms(session: nox.Session) -> None:
    """Sound code on every case of 100 seeds. Arguments after -- go to pytest."""
    tests = ("tests/measures/test_false_alarms.py", "--seeds", "100")
    installed(session, *PYTEST, *tests, *session.posargs)


@nox.session
def releases(session: nox.Session) -> None:
    """Faults that old releases of other libraries shipped. It needs Python 3.7 and 3.11."""
    installed(session, "pytest", "-q", "-m", "releases", *session.posargs)


@nox.session
def torch(session: nox.Session) -> None:
    """The torch target. It stands apart because torch is large."""
    commands = with_wheel(session, "torch", "torch")
    session.run(commands / "mlcanon", "check", "torch", env=SETTINGS)


@nox.session
def install(session: nox.Session) -> None:
    """As a user would, from the git URL and outside the checkout. Only scikit-learn is pinned."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        commands = environment(session, Path(folder, "venv"), "scikit-learn")
        pip = (commands / "python", "-m", "pip", "install", "--no-compile")
        session.run(*pip, f"git+{ROOT.as_uri()}", silent=True)
        for arguments in ("check reference --strict", "prove", "check sklearn"):
            session.run(commands / "mlcanon", *arguments.split(), env=SETTINGS, silent=True)
