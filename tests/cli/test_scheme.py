import json

import pytest

import rubrika
from rubrika.scheme.writing import write_scheme
from tests.samples import COMMON, sample_scheme

REVISED = """id,name,parent,replaced_by
grain,Grain,,
energy,Energy,,
finance,Finance,,
wheat,Wheat and flour,grain,
maize,Maize,grain,
oil,Crude oil,energy,
gas,Natural gas,,oil
rates,Interest rates,finance,
solar,Solar power,energy,
"""


@pytest.fixture
def old(tmp_path):
    write_scheme(sample_scheme(), tmp_path / "old.csv")
    return tmp_path / "old.csv"


@pytest.fixture
def new(tmp_path):
    (tmp_path / "new.csv").write_text(REVISED)
    return tmp_path / "new.csv"


def test_a_file_alone_is_shown(cli, old):
    shown = cli("scheme", old)
    assert shown == cli("scheme", "show", old)
    assert "rubrics          9\n" in shown.out
    assert "Energy (energy)\n├─ Natural gas (gas)\n└─ Crude oil (oil)\n" in shown.out
    assert cli("scheme", "--depth", 1, old).out.endswith("Finance (finance) +2\nGrain (grain) +2\n")
    assert json.loads(cli("scheme", old, "--json").out)["levels"] == 2


def test_one_rubric_is_found_by_any_label(cli, old):
    assert "parent       Energy (energy)" in cli("scheme", old, "--rubric", "crude OIL").out
    missed = cli("scheme", old, "--rubric", "crud oil")
    assert missed.status == 2 and "Did you mean 'Crude oil'?" in missed.err


def test_a_scheme_is_written_as_a_table_but_not_over_itself(cli, old, tmp_path):
    assert cli("scheme", old, "-o", tmp_path / "s.xlsx").status == 0
    assert rubrika.read_scheme(tmp_path / "s.xlsx").rubrics == sample_scheme().rubrics
    assert cli("scheme", old, "-o", old).status == 2


def test_check_lists_flaws(cli, old, tmp_path):
    assert cli("scheme", "check", old)[:2] == (0, "9 rubrics, no flaws.\n")
    path = tmp_path / "flawed.csv"
    path.write_text(
        "id,name,parent,retired,replaced_by\na,\x1b[2J,,,\nb,\x1b[2j,d,,\nc,,,,\nd,D,,yes,e\ne,E,,yes,\n"
    )
    checked = cli("scheme", "check", path, "--json")
    assert checked.status == 1
    assert {flaw["kind"]: flaw["rubrics"] for flaw in json.loads(checked.out)["flaws"]} == {
        "shared name": ["a", "b"],
        "no name": ["c"],
        "retired parent": ["b", "d"],
        "dead replacement": ["d"],
    }
    assert "\x1b" not in cli("scheme", "check", path).out + cli("scheme", path).out


def test_a_cycle_exits_with_2(cli, tmp_path):
    (tmp_path / "s.csv").write_text("id,parent\na,b\nb,a\n")
    status, out, err = cli("scheme", "check", tmp_path / "s.csv")
    assert (status, out) == (2, "") and "s.csv: The hierarchy has a cycle" in err


def test_compare(cli, old, new):
    assert cli("scheme", "compare", old, new).out.splitlines() == [
        "change   id      name             how",
        "new      solar   Solar power      under energy",
        "renamed  wheat   Wheat and flour  from Wheat to Wheat and flour",
        "merged   gas     Natural gas      into oil",
        "retired  shares  Shares",
        "1 new, 1 renamed, 1 merged, 1 retired.",
    ]
    assert cli("scheme", "compare", old, old).out == "No changes.\n"


def test_a_models_scheme_is_shown_whatever_the_files_name(cli, old, model_path, tmp_path):
    (tmp_path / "model.bin").write_bytes(model_path.read_bytes())
    assert cli("scheme", tmp_path / "model.bin") == cli("scheme", old)


def test_apply_revises_a_model_and_can_be_undone(cli, old, new, model, tmp_path):
    path = tmp_path / "news.rubrika"
    model.save(path)
    before = path.read_bytes()
    assert "1 merged" in cli("scheme", "apply", path, new, "--dry-run").out
    assert path.read_bytes() == before

    assert cli("scheme", "apply", path, new).status == 0
    texts = [
        "The market report said wheat flour and the durum harvest were higher this year.",
        "Officials said the natural gas pipeline and methane terminal were expected today.",
        "The company said a dividend on shares and stock for the investor was expected.",
        f"Solar power: {COMMON}",
    ]
    wheat, gas, shares, solar = rubrika.load(path).classify(texts, top=5)
    assert wheat.rubrics[0].name == "Wheat and flour"
    assert gas.assigned == ["oil"]
    assert "shares" not in [rubric.id for rubric in shares.rubrics]
    assert (solar.status, solar.rubrics[0].id) == ("review", "solar")

    assert cli("scheme", "apply", path, old).status == 0
    for now, then in zip(rubrika.load(path).classify(texts[:3]), model.classify(texts[:3]), strict=True):
        assert (now.status, now.assigned) == (then.status, then.assigned)
        assert now.rubrics[0].score == pytest.approx(then.rubrics[0].score, abs=1e-4)


def test_apply_refuses_another_scheme_altogether(cli, model_path, tmp_path):
    (tmp_path / "other.csv").write_text("id,name\n1,Wheat\n")
    refused = cli("scheme", "apply", model_path, tmp_path / "other.csv", "-o", tmp_path / "out.rubrika")
    assert refused.status == 2 and "none of its ids" in refused.err
    assert not (tmp_path / "out.rubrika").exists()
