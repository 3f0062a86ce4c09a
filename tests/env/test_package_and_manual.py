"""What importing costs, the compile cache, and the manual held to the code."""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import hearts_agents
import hearts_env
from env.playing import VARIANTS
from hearts_env import Rules, Step, observation_layout
from hearts_env.layout import Observation
from hearts_env.rules import PRESETS

DOCS = Path(__file__).parents[2] / "docs"


def test_playing_imports_no_heavy_library():
    program = (
        "import sys, gymnasium, hearts_env\n"
        "game = hearts_env.Game(); game.step(game.legal_actions()[0]); str(game); game._repr_svg_()\n"
        "assert gymnasium.spec('hearts_env/Hearts-v0').vector_entry_point\n"
        "print(sorted({'torch', 'hearts_agents', 'PIL', 'rich', 'pydantic'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def table_under(page, heading):
    """The rows of the first table below a heading, as lists of cells without their code marks."""
    section = (DOCS / page).read_text(encoding="utf-8").split(f"# {heading}\n", 1)[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE).group()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def dimension(text, rules):
    """A size as the manual writes it, such as `(7 P + 26 D + 15)`."""
    letters = {"P": rules.players, "D": rules.decks, "N": rules.players * rules.hand_size}
    letters["H"] = 52 * rules.decks // rules.players
    return eval(re.sub(r"(\d) (?=[A-Z])", r"\1 * ", text).replace("−", "-"), letters)


@pytest.mark.parametrize(
    ("observation", "headings"),
    [
        ("summary", ["Summary"]),
        ("history", ["Summary"]),
        ("compact", ["Summary", "Compact"]),
        ("features", ["Features"]),
    ],
)
def test_the_manuals_layout_is_the_codes(observation, headings):
    rows = [row for heading in headings for row in table_under("observations.md", heading)]
    hidden = table_under("observations.md", "State")
    for rules in VARIANTS.values():
        applies = {"two decks": rules.decks == 2} | {kind: observation == kind for kind in ("history", "features")}
        applies |= {"two decks or a kitty": rules.decks == 2 or rules.leftover_count, "teams": rules.teams}
        described = [
            (name, tuple(dimension(size, rules) for size in shape.split(" × ")))
            for name, shape, where, _ in rows + hidden
            if applies.get(where, True) and (name, observation, rules.decks) != ("hidden_leftovers", "features", 1)
        ]
        assert described == list(observation_layout(rules, observation).shapes.items())
    placed = rows + hidden if observation == "summary" else rows  # The state's places are given for the summary.
    places = {name: slice(*map(int, where.split(":"))) for name, _, where, _ in placed if ":" in where}
    assert places.items() <= observation_layout("standard", observation).slices.items()


def number(figure):
    return int(figure.replace(",", "").replace("−", "-"))


def test_the_manuals_sizes_are_the_codes():
    rows = table_under("observations.md", "Sizes")
    assert [row[0] for row in rows] == list(PRESETS)
    for name, *figures in rows:
        layouts = [observation_layout(name, kind) for kind in get_args(Observation)]
        *plain, features = (layout.state_size - layout.size for layout in layouts)
        assert list(map(number, figures)) == [*(layout.size for layout in layouts), *set(plain), features]
    top, layout = dict(table_under("environment.md", "The environment")), observation_layout()
    assert f"; {layout.size} and 54 numbers" in top["[Observations](observations.md)"]
    assert f"; {layout.state_size} numbers" in top["[State](observations.md#state)"]


def test_the_manuals_forfeits_are_the_codes():
    rows = table_under("environment.md", "Forfeits")
    forfeits = {name.strip("`"): number(figure) for names, figure in rows for name in names.split(", ")}
    assert forfeits.keys() == set(PRESETS)
    for name, forfeit in forfeits.items():
        aec = hearts_env.env(name, on_illegal="forfeit")
        aec.reset(seed=0)
        with pytest.warns(UserWarning, match="forfeits"):
            aec.step(53)
        assert aec.last()[1] == forfeit


def test_the_manual_covers_every_preset_field_and_argument():
    def named(page, heading):
        return {name.strip("`") for row in table_under(page, heading) for name in row[0].split(", ")}

    assert named("rules.md", "Presets") == set(PRESETS)
    assert named("rules.md", "Fields") == {field.name for field in dataclasses.fields(Rules)}
    assert named("environment.md", "Arguments") == set(inspect.signature(hearts_env.env).parameters)
    assert named("batches.md", "Step") == set(Step._fields)


@pytest.mark.parametrize(
    "page", ["rules", "environment", "observations", "batches", "players", "networks", "expert", "saved-games"]
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page == "saved-games":  # As its first command does.
        hearts_agents.evaluate("heuristic", "ducker", deals=2, record="games.jsonl", threads=1)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {"__name__": "manual"}
    assert examples
    for example in examples:
        exec(example, names)


def test_the_manuals_links_lead_somewhere():
    def prose(page):
        return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in [DOCS.parent / "README.md", *DOCS.rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_no_module_uses_a_private_name_of_another():
    """But for those that libraries document, such as a named tuple's."""
    libraries = {"_replace", "_asdict", "_fields", "_make", "_exit", "_rebuild", "_reduce", "_getvalue"}
    for path in [
        *DOCS.parent.glob("hearts_env/**/*.py"),
        *DOCS.parent.glob("agents/**/*.py"),
        *DOCS.parent.glob("examples/*.py"),
    ]:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        own |= {node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")}
        imported = {name.name for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}
        used = ({node.attr for node in attributes} - own - libraries) | imported
        assert not {name for name in used if re.fullmatch(r"_[a-zA-Z]\w*[^_]", name)}, path


def test_only_the_compiled_players_read_the_records():
    agents = Path(__file__).parents[2] / "agents/hearts_agents"
    readers = {
        path.relative_to(agents).as_posix()
        for path in agents.rglob("*.py")
        if re.search(r"\.packed\b|\.data\[|(batch|env)\.data\b", path.read_text(encoding="utf-8"))
    }
    assert {path for path in readers if not path.startswith("scripted/")} == {"neural/choices.py", "neural/expert.py"}
