"""python validation/installs.py PYTHON [--git] [--oldest] [--tests]: uses the last commit outside the checkout.

It comes from a wheel, or with --git from a git URL, with the newest dependencies or the oldest that we allow.
"""

import argparse
import subprocess
import tempfile
import tomllib
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parent.parent
RESULT = "HR 0.76 (95% CI 0.55-1.04)"


def use(folder, options):
    def run(*command, cwd=folder):
        return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout

    python, bayeside, source = folder / "env/bin/python", folder / "env/bin/bayeside", folder / "source"
    run(options.python, "-m", "venv", "env")
    run("git", "clone", "--quiet", ROOT, source)
    if not options.git:
        run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", source)
    package = f"git+{source.as_uri()}" if options.git else next(folder.glob("*.whl")).as_uri()
    needs = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    floors = [need.replace(">=", "==") for need in needs if options.oldest]
    run(python, "-m", "pip", "install", "--quiet", f"bayeside{'[test]' * options.tests} @ {package}", *floors)

    assert "95.4%" in run(bayeside, "reported", RESULT, "--report", "report.docx")
    run(bayeside, "init", "meta")
    run(bayeside, "run", "study.toml", "--report", "report.html")
    print(run(bayeside, "validate").splitlines()[0])
    with subprocess.Popen(
        [bayeside, "serve", "--no-browser", "--port", "0"], stdout=subprocess.PIPE, cwd=folder
    ) as server:
        try:
            address, fetch = server.stdout.readline().split()[3].decode(), build_opener(ProxyHandler({})).open
            assert b"<form" in fetch(address).read() and fetch(address + "static/page.js").read()
            assert b"95.4%" in fetch(address + "reported/answer", urlencode({"result": RESULT}).encode()).read()
        finally:
            server.terminate()
    print("The main job, both reports and the web page work.", flush=True)
    if options.tests:
        subprocess.run([python, "-m", "pytest", "-q", "--tb=short", "tests"], cwd=source, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    for switch in ("--git", "--oldest", "--tests"):
        parser.add_argument(switch, action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        use(Path(scratch), parser.parse_args())
