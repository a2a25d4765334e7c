import pytest

from music21_rnbert.core.errors import OptionError
from music21_rnbert.training.recipes import load_recipe, recipe_files
from music21_rnbert.training.settings import Schedule


def test_every_recipe_loads_and_is_listed(rnbert):
    status, out, _ = rnbert("train", "--recipes")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()] == list(recipe_files())
    assert all(load_recipe(name) for name in recipe_files())


def test_an_override_for_one_stage_beats_one_for_all():
    stages = load_recipe("compact", {"student.steps": "7", "steps": 5, "styles": "False"})
    assert [stage.schedule.steps for stage in stages] == [5, 5, 7, 5]
    assert not any(stage.settings.styles for stage in stages)


def test_a_stage_needs_those_that_it_includes():
    assert {"key", "onset", "unconditioned"} <= set(load_recipe("musicbert-rnbert")[-1].needs)


def test_starting_weights_leave_a_chain_of_stages_alone(tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text(
        'objective = "compact"\n[[stage]]\nname = "a"\n[[stage]]\nname = "b"\nstart = "a"'
    )
    assert [stage.schedule.start for stage in load_recipe(recipe, start="old")] == ["old", "a"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("stpes", 1, "no setting 'stpes' .did you mean steps"),
        ("pupil.steps", 1, "no setting 'pupil.steps'"),
        ("steps", "1.5", "a whole number"),
        ("steps", 0, "more than 0"),
        ("learning_rate", "nan", "a number"),
        ("dropout", 1, "less than 1"),
        ("optimizer", "sgd", "one of adamw, muon"),
        ("width", 100, "multiples of 64"),
    ],
)
def test_a_bad_setting(name, value, message):
    with pytest.raises(OptionError, match=message):
        load_recipe("compact", {name: value})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = ", "not a TOML recipe"),
        ("steps = 1", r"at least one \[\[stage\]\]"),
        ('[[stage]]\nname = "../a"\nobjective = "compact"', "a name of its own"),
        ('[[stage]]\nname = "a"\nobjective = "os.path"', "no objective"),
        ('[[stage]]\nname = "a"\nobjective = "loop"', "no objective"),
        ('step = 1\n[[stage]]\nname = "a"\nobjective = "compact"', "no setting 'step'"),
    ],
)
def test_a_bad_recipe_file(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(OptionError, match=message):
        load_recipe(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("decay", "expected"), [(1, [0.05, 1, 0.75, 0.25]), (0.4, [0.05, 1, 1, 0.5])]
)
def test_the_learning_rate_rises_holds_and_falls(decay, expected):
    schedule = Schedule(steps=100, warmup=20, decay=decay, learning_rate=1)
    rates = [schedule.learning_rate_at(step, step / 100) for step in (0, 20, 40, 80)]
    assert rates == pytest.approx(expected)
