"""Build the sdist, and the wheel from it. Check what they hold, and use the wheel with no extras.

With --lowest, each library has the lowest version that pyproject.toml allows, and ONNX is tried too.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import urllib.request
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLACES_IN_WHEEL = {
    "trash_env": "trash_env",
    "agents/trash_agents": "trash_agents",
    "trash_app": "trash_app",
    "configs": "trash_agents/configs",
}
MUST_SHIP = (
    "trash_agents/configs/classic.toml",
    "trash_agents/configs/sweeps/width.toml",
    "trash_app/web/static/index.html",
    "trash_app/report/page.html",
    "trash_env/py.typed",
    "trash_agents/py.typed",
    "trash_app/py.typed",
)
MAX_SDIST_BYTES = 8_000_000

USE_THE_ENVIRONMENTS = """
import importlib.util, gymnasium, trash_env
from gymnasium.utils.env_checker import check_env
assert importlib.util.find_spec("torch") is None
env = trash_env.env(render_mode="rgb_array")
env.reset(seed=0)
env.step(0)
assert env.render().ndim == 3
envs = gymnasium.make_vec("trash_env:Trash-v0", num_envs=8, opponent="hard")
_, infos = envs.reset(seed=0)
assert envs.step(infos["action_mask"].argmax(axis=1))[0].shape[0] == 8
check_env(gymnasium.make("trash_env:Trash-v0").unwrapped, skip_render_check=True)
game = trash_env.Game(seed=0, layout="1e1")
game.step(0)
game.save("game.json")
"""


def check_contents(sdist: Path, wheel: Path) -> None:
    expected = {
        f"{place}/{path.relative_to(ROOT / source).as_posix()}"
        for source, place in PLACES_IN_WHEEL.items()
        for path in (ROOT / source).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }.union(MUST_SHIP)
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    # A stray package named `agents` would show as extra.
    assert shipped == expected, f"missing: {sorted(expected - shipped)}; extra: {sorted(shipped - expected)}"
    with tarfile.open(sdist) as packed:
        assert not [name for name in packed.getnames() if re.search(r"node_modules|\.venv|/runs/", name)]
    assert sdist.stat().st_size < MAX_SDIST_BYTES
    print(f"sdist: {sdist.stat().st_size:,} bytes. Wheel: {wheel.stat().st_size:,}, in {len(shipped)} files.")


def run(*command: str | Path, typed: str = "", status: int = 0) -> str:
    """The command's output, or its errors if it is meant to fail."""
    done = subprocess.run(command, input=typed, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stderr if status else done.stdout


def check_commands(program: Path) -> None:
    found = json.loads(run(program, "evaluate", "hard", "random", "--matches=1e3", "--seed=0", "--json"))
    assert found["players"][0]["luck_free"]["ci95"][0] > 0.5
    run(program, "evaluate", "greedy", "easy", "--matches=100", "--report=results.html")
    assert "greedy" in Path("results.html").read_text(encoding="utf-8")
    assert 0.5 < json.loads(run(program, "solve", "--json"))["match"] < 0.6
    every_move = "".join(f"{move}\n" for move in ("t", "d", *range(1, 11)))
    played = run(program, "play", "--terminal", "--seed=0", "--set=layout=2", typed=every_move * 500)
    assert "Hard" in played and "is over" in played and "You left" not in played, played
    assert "drew" in run(program, "replay", "game.json")
    assert "Missing argument" in run(program, "replay", status=2)
    assert "--out" in run(program, "export", "--help")
    assert "trainer" in run(program, "recipe", "locked")
    assert "trash-env[train]" in run(program, "train", status=2)


def check_web_game(program: Path) -> None:
    command = [str(program), "play", "--no-browser", "--port=0"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            (address,) = re.findall(r"http://\S+/", server.stdout.readline())
            page = direct.open(address, timeout=60).read().decode()
            files = re.findall(r'(?:href|src)="/?([^"#]+\.(?:js|css))"', page)
            assert files and all(direct.open(address + file, timeout=60).read() for file in files)
            assert "classic" in json.load(direct.open(f"{address}api/setup", timeout=60))["presets"]
        finally:
            server.terminate()


def lowest_versions() -> str:
    """Each lower bound of pyproject.toml as a pin."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["onnx"]
    return "\n".join(need.partition(",")[0].replace(">=", "==") for need in needs)


def main(lowest: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(sys.executable, "-m", "build", "--outdir", scratch, ROOT)
        (sdist,), (wheel,) = scratch.glob("*.tar.gz"), scratch.glob("*.whl")
        check_contents(sdist, wheel)

        venv.create(scratch / "venv", with_pip=True, symlinks=True)
        programs = scratch / "venv" / "bin"
        pins = scratch / "pins.txt"
        pins.write_text(lowest_versions() if lowest else (ROOT / "constraints.txt").read_text())
        install = (programs / "pip", "install", "--no-compile", "--constraint", pins)
        run(*install, wheel)
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "cache")
        os.environ["TRASH_ENV_DATA_DIR"] = str(scratch / "data")
        (scratch / "empty").mkdir()
        os.chdir(scratch / "empty")
        run(programs / "python", "-c", USE_THE_ENVIRONMENTS)
        check_commands(programs / "trash-env")
        check_web_game(programs / "trash-env")
        if lowest:
            run(*install, f"{wheel}[onnx]")
            run(programs / "trash-env", "export", "hard", "--out=hard.onnx")
            run(programs / "trash-env", "evaluate", "hard.onnx", "random", "--matches=20", "--raw")
        os.chdir(ROOT)
    print(f"The wheel works at the {'lowest' if lowest else 'pinned'} versions.")


if __name__ == "__main__":
    main(lowest="--lowest" in sys.argv[1:])
