import codecs

import pytest

from hearts_agents.cli import main
from hearts_agents.training.config import checked_config
from hearts_agents.training.config_file import MAX_CONFIG_BYTES, gather_settings, rules_as_settings
from hearts_env import Rules

CLEAN = 'rules = "black_maria"\nlearning_rate = 0.002\n\n[rule_changes]\ntarget_score = 50\n'


def read(path, content):
    path.write_bytes(content)
    return checked_config(gather_settings(path, {}))


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("black_maria", "Black-Maria").encode(),
        CLEAN.replace("learning_rate", "Learning-Rate").replace("target_score", "target-score").encode(),
    ],
)
def test_a_config_reads_as_people_write_it(content, tmp_path):
    clean = read(tmp_path / "clean.toml", CLEAN.encode())
    assert clean.game_rules() == Rules.preset("black_maria", target_score=50)
    assert read(tmp_path / "other.toml", content) == clean


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("learnig_rate = 0.1", [], "no setting 'learnig_rate'; did you mean 'learning_rate'?"),
        ("", ["--lerning-rate", "1"], "did you mean '--learning-rate'?"),
        ("gae_lambda = 1.5", [], "gae_lambda must be a number from 0 to 1, not 1.5"),
        ("entropy = nan", [], "entropy must be a number from 0 to 10"),
        ("epochs = true", [], "epochs must be a whole number from 1 to 32, not true"),
        ("", ["--batch-hands", "10000000"], "batch_hands must be a whole number from 1 to 32,768"),
        ("", ["--minutes", "-1"], "minutes must be a number above 0"),
        ("", ["--minutes", "1", "--hands", "5"], "minutes or hands, not both"),
        ('rules = "omnibuss"', [], "did you mean 'omnibus'?"),
        ("target_score = 50", [], "put it under [rule_changes]"),
        ("", ["--set", "players=5"], "do not divide evenly among 5 players"),
        ("opponents = { heuristic = -1 }", [], "opponents must be a table of agent specs"),
        ("", ["--opponents", "heuristik=1"], "did you mean 'heuristic'?"),
        ("", ["--baselines", "nobody"], "'nobody' is no built-in agent"),
        ("", ["--init", "heuristic"], "init must be a checkpoint"),
        ("current_share = 0\nsnapshot_share = 0\nopponents = {}", [], "leaves the seats empty"),
        ("rules = ", [], "is not valid TOML"),
        pytest.param("#" * (MAX_CONFIG_BYTES + 1), [], "over the limit for a config", id="huge"),
        pytest.param("seed = " + "[" * 5000, [], "is not valid TOML", id="deep"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(text, arguments, message, tmp_path, capsys):
    (tmp_path / "config.toml").write_text(text)
    assert main(["train", str(tmp_path / "config.toml"), *arguments, "--out", str(tmp_path / "run")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_flags_go_over_the_file():
    config = checked_config(gather_settings("Five-Player", {"hands": "100", "rule_changes": {"moon": "off"}}))
    assert (config.hands, config.minutes) == (100, None)
    assert config.game_rules() == Rules.preset("five_player", moon="off")


@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("cancellation", players=9),
        Rules.preset("black_maria", card_points={"KS": 0}),
        Rules.preset("black_maria", players=4, removed=[], pass_offsets=[2]),
        Rules(card_points={"QS": 0}, pass_offsets=[0]),
    ],
)
def test_any_rules_can_be_written_as_settings(rules):
    assert checked_config(rules_as_settings(rules)).game_rules() == rules
