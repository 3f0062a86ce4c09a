import codecs
import subprocess
import sys

import pytest
import torch

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.training.settings.config import Config, checked_config
from hearts_agents.training.settings.config_file import MAX_CONFIG_BYTES, gather_settings, rules_as_settings
from hearts_env import HeartsError, Rules
from training_kit import SHORT, flags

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
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.replace("learning_rate", "LR").encode(),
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
        pytest.param("seed = " + "9" * 5000, [], "holds a number that is too large", id="digits"),
        pytest.param("seed = 0x" + "f" * 5000, [], "seed holds a number that is too large", id="hexadecimal"),
        pytest.param("rule_changes" + ".a" * 1500 + " = 1", [], "nested more than 32 deep", id="dotted"),
        pytest.param("", ["--network-options", "a=" + "[" * 50_000], "a is nested too deeply", id="deep option"),
        pytest.param("", ["--network-options", "a=" + "9" * 5000], "a holds a number that is too large", id="option"),
        ("", ["--network", "m:N", "--network-options", "dims={0: 8}"], "text keys"),
        ("", ["--network-options", "hidden"], "an option takes NAME=VALUE"),
        ("", ["--lr", "0.1", "--learning-rate", "0.2"], "are the same setting, and their values differ"),
        ("clip_range = 0.1\nclip_coef = 0.3", [], "clip_range and clip_coef are the same setting"),
        ("", ["--n-steps=8"], "no flag --n-steps; a batch is one hand"),
        ("batch_size = 64", [], "batch_hands is the hands between updates"),
        ("", ["--target-score", "50"], "give --set target_score=..."),
        ("", ["--xy", "1"], "no flag --xy; `hearts train --help` lists them"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(text, arguments, message, tmp_path, capsys):
    (tmp_path / "config.toml").write_text(text)
    assert main(["train", str(tmp_path / "config.toml"), *arguments, "--out", str(tmp_path / "run")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_a_config_that_is_not_text_is_refused_by_its_line(tmp_path):
    with pytest.raises(HeartsError, match="line 2 is not UTF-8"):
        read(tmp_path / "config.toml", codecs.BOM_UTF8 + "\n# é".encode("cp1252"))


def test_other_libraries_names_work_as_flags_keys_and_keywords(tmp_path):
    theirs = {"lr": 0.01, "ent_coef": 0.03, "vf_coef": 0.25, "clip_range": 0.1, "n_epochs": 2, "lambda": 0.9}
    ours = {"learning_rate": 0.01, "entropy": 0.03, "final_entropy": 0.03, "value_weight": 0.25, "clip": 0.1}
    ours |= {"epochs": 2, "gae_lambda": 0.9}
    assert gather_settings(None, theirs) == ours
    text = "".join(f"{key} = {value}\n" for key, value in theirs.items())
    assert read(tmp_path / "theirs.toml", text.encode()) == checked_config(ours)
    assert gather_settings(tmp_path / "theirs.toml", {"learning_rate": 0.5}) == ours | {"learning_rate": 0.5}
    assert gather_settings(None, {"ent_coef": 0.1, "final_entropy": 0}) == {"entropy": 0.1, "final_entropy": 0}
    assert main(["train", *flags(**theirs, hands=8, out=tmp_path / "run")]) == 0
    assert gather_settings(tmp_path / "run/config.toml", {}).items() >= ours.items()


def test_network_options_arrive_as_given_or_are_refused(tmp_path):
    seen = []

    class Net(torch.nn.Linear):
        def __init__(self, size, **options):
            super().__init__(size, 55)
            seen.append(options)

        def forward(self, observations):
            return super().forward(observations).split([54, 1], dim=1)

    options = {"dims": {"0": 8, "Q-s": [1, 2.0, True]}, "Label": "a\u00a0♣\r\n"}
    run = hearts_agents.train(**SHORT, hands=8, network=Net, network_options=options, out=tmp_path / "run")
    hearts_agents.load(run, network=Net)
    next((run / "checkpoints").iterdir()).unlink()  # So that there is something to resume.
    hearts_agents.train(out=run, resume=True, network=Net)
    assert len(seen) > 3
    assert all(each == options for each in seen)

    endless = []
    endless.append(endless)
    for dims, message in [({0: 8}, "text keys"), (endless, "nested"), (None, "TOML"), ("x" * 2**20, "over the limit")]:
        with pytest.raises(HeartsError, match=message):
            hearts_agents.train(**SHORT, hands=8, network=Net, network_options={"dims": dims}, out=tmp_path / "other")
        assert not (tmp_path / "other").exists()


def test_card_points_may_give_cards_by_number():
    assert checked_config(gather_settings(None, {"rule_changes": {"card_points": {22: -10}}})).game_rules() == (
        Rules.preset("omnibus")
    )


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


def test_help_gives_every_setting_and_loads_no_torch():
    program = (
        "import atexit, sys; from hearts_agents.cli import main\n"
        "atexit.register(lambda: print('torch' in sys.modules)); main(['train', '--help'])"
    )
    words = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split()
    assert {f"--{key.replace('_', '-')}" for key in Config.model_fields} | {"--set", "--resume"} < {*words}
    assert words[-1] == "False"
