"""The rule engine against R's inTrees and RRF, and against the paper's printed rules."""

import re

import numpy as np
import pandas as pd
import pytest

from clearwood.rules.conditions import Atom, Conditions
from clearwood.rules.covers import Target, cover, measure, unpack
from clearwood.rules.extraction import extract
from clearwood.rules.learners import stel
from clearwood.rules.patterns import frequent_patterns
from clearwood.rules.pruning import prune
from clearwood.rules.ruleset import RuleSet
from clearwood.rules.selection import select
from clearwood.spatial.datasets import CROATIA_COLUMNS
from clearwood.trees.columns import Columns
from clearwood.trees.nodes import NodeTable

CASES = ["regression", "regression_3class", "classification"]


def parse(texts, columns):
    def atom(text):
        column, test, value = re.fullmatch(r"X\[,(\d+)\] ?(<=|>|%in%) ?(.*)", text).groups()
        if test != "%in%":
            return Atom(int(column) - 1, test, float(value))
        levels = columns.levels[int(column) - 1]
        return Atom(int(column) - 1, "in", 0.0, tuple(levels.index(name) for name in re.findall("'(.*?)'", value)))

    return Conditions.of(tuple(map(atom, text.split(" & "))) for text in texts)


class Case:
    def __init__(self, reference, name):
        self.folder = reference / "intrees" / name
        self.forest_folder = reference / "intrees" / name.removesuffix("_3class")
        frame = self.table("train")
        y = frame.pop("target").to_numpy()
        self.columns = Columns.of(frame)
        self.matrix = self.columns.encode(frame)
        self.test = self.columns.encode(self.table("test")[frame.columns])
        self.classes, codes = np.unique(y, return_inverse=True)
        self.target = Target.numbers(y) if name == "regression" else Target.classes(codes)

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv")

    def rules(self, name):
        return parse(self.table(name)["condition"], self.columns)

    def extract(self, depth):
        table = pd.read_csv(self.forest_folder / "forest.csv")
        roots = np.flatnonzero(table["node"] == 0)
        start = table.index - table["node"]
        left, right = (np.where(table[side] < 0, -1, table[side] + start) for side in ("left", "right"))
        sets = {
            node: frozenset(map(self.columns.levels[table["feature"][node]].index, names.split("|")))
            for node, names in table["left_levels"].dropna().items()
        }
        none = np.zeros(len(table), bool)
        nodes = NodeTable(
            roots, left, right, table["feature"].to_numpy(), table["threshold"].to_numpy(), none, none, sets
        )
        return extract(nodes, self.columns, none, depth)

    def check(self, conditions, name):
        expected = self.table(name)
        count, mean, error = measure(cover(conditions, self.matrix), self.target)
        assert list(conditions[count > 0]) == list(self.rules(name))
        count, mean, error = count[count > 0], mean[count > 0], error[count > 0]
        np.testing.assert_allclose(count / len(self.matrix), expected["freq"], atol=1e-3)
        if self.target.is_class:
            own = np.searchsorted(self.classes, expected["pred"])
            np.testing.assert_allclose(1 - mean[np.arange(len(own)), own], expected["err"], atol=1e-3)
            assert name != "metrics" or (mean.argmax(axis=1) == own).all()
        else:
            np.testing.assert_allclose([mean[:, 0], error], [expected["pred"], expected["err"]], atol=1e-9)


@pytest.mark.parametrize("name", ["regression", "classification"])
@pytest.mark.parametrize("depth", [2, 3, 6])
def test_extraction(reference, name, depth):
    case = Case(reference, name)
    assert list(case.extract(depth)) == list(case.rules(f"rules_depth{depth}"))


@pytest.mark.parametrize("name", CASES)
def test_metrics(reference, name):
    case = Case(reference, name)
    case.check(case.extract(3).distinct(), "metrics")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("decay", ["relative", "absolute"])
def test_pruning(reference, name, decay):
    case = Case(reference, name)
    case.check(prune(case.rules("metrics"), case.matrix, case.target, 0.05, decay).conditions, f"pruned_{decay}")


@pytest.mark.parametrize("name", CASES)
def test_frequent_patterns(reference, name):
    case = Case(reference, name)
    rules = case.extract(3)
    count, mean, _ = measure(cover(rules, case.matrix), case.target)
    outcomes = case.classes[mean.argmax(axis=1)] if case.target.is_class else mean[:, 0].round(9)
    found = frequent_patterns(rules[count > 0], outcomes[count > 0], 0.02, 0.5)
    table = case.table("freq_patterns")
    keys = zip(
        map(frozenset, case.rules("freq_patterns")),
        table["pred"] if case.target.is_class else table["pred"].round(9),
        strict=True,
    )
    expected = dict(zip(keys, table[["sup", "conf"]].to_numpy(), strict=True))
    assert {(frozenset(one.condition), one.outcome) for one in found} == expected.keys()
    for one in found:
        np.testing.assert_allclose(one[2:], expected[frozenset(one.condition), one.outcome], atol=1e-3)
    np.testing.assert_allclose([one.support for one in found], table["sup"], atol=1e-3)


@pytest.mark.parametrize("name", CASES[1:])
def test_stel(reference, name):
    case = Case(reference, name)
    rules, own_class = prune(case.rules("metrics"), case.matrix, case.target, decay="absolute").distinct()
    chosen, weights = stel(cover(rules, case.matrix), rules.lengths, own_class, case.target, None)
    expected = case.table("stel")[:-1]
    assert list(rules[chosen]) == list(parse(expected["condition"], case.columns))
    listed = RuleSet.of(case.columns, rules[chosen], weights, case.matrix, case.target, 0)
    np.testing.assert_allclose([listed.freq, listed.err], [expected["freq"], expected["err"]], atol=1e-9)
    predicted = weights.predict(unpack(cover(rules[chosen], case.test), len(case.test))).argmax(axis=1)
    assert case.classes[predicted].tolist() == case.table("stel_pred_test")["pred"].tolist()


def test_applying_rules_to_new_rows(reference):
    case = Case(reference, "regression")
    rules = case.rules("pruned_relative").distinct()
    pred = measure(cover(rules, case.matrix), case.target).mean[:, 0]
    votes = [pred[fired > 0] for fired in unpack(cover(rules, case.test), len(case.test))]
    np.testing.assert_allclose([(v[0], v.mean(), np.median(v)) for v in votes], case.table("apply_test"), atol=1e-9)


@pytest.fixture(scope="module")
def paper(reference):
    day = pd.read_csv(reference / "croatia/2008-06-14.csv").query("split == 'train'")[CROATIA_COLUMNS]
    target = Target.numbers(day.pop("TEMP"))
    return Columns.of(day), day.to_numpy(), target, pd.read_csv(reference / "croatia/paper_rules.csv")


def test_printed_rules_give_the_printed_metrics(paper):
    columns, matrix, target, printed = paper
    count, mean, error = measure(cover(parse(printed["condition_indexed"], columns), matrix), target)
    assert len(printed) == 20
    np.testing.assert_allclose(np.c_[count / 135, error, mean], printed[["freq", "err", "pred"]], atol=5.1e-4)


@pytest.mark.parametrize(("forest", "table", "least", "sizes"), [("RF", 3, 6, (24, 28)), ("RFGLS", 2, 8, (18, 23))])
def test_selection_finds_the_printed_rules_as_often_as_r(reference, paper, forest, table, least, sizes):
    columns, matrix, target, printed = paper
    texts = pd.read_csv(reference / f"grrf/candidates_{forest}.csv.gz")["condition"]
    rules = parse(texts, columns)
    runs = [set(texts[select(cover(rules, matrix), rules.lengths, target, seed)]) for seed in range(20)]
    wanted = set(printed.query("table == @table")["condition_indexed"])
    assert np.mean([len(run & wanted) for run in runs]) >= least
    assert sizes[0] <= np.mean([len(run) for run in runs]) <= sizes[1]

    theirs = pd.read_csv(reference / "grrf/rule_frequency.csv").query(
        "forest == @forest and variant.str.startswith('reg')"
    )
    ours = [np.mean([text in run for run in runs]) for text in theirs["condition"]]
    assert np.abs(ours - theirs["times_selected_of_10"] / 10).mean() < 0.15


def test_selection_for_classes_agrees_with_r_in_distribution(reference):
    case = Case(reference, "classification")
    rules = case.rules("pruned_absolute").distinct()
    covers = cover(rules, case.matrix)
    table = pd.read_csv(reference / "grrf/classification_selected.csv")
    theirs = np.array([list(parse(table["condition"], case.columns)).count(rule) for rule in rules]) / 10
    runs = [select(covers, rules.lengths, case.target, seed, trees=50, threshold=0.01) for seed in range(100)]
    ours = np.bincount(np.concatenate(runs), minlength=len(rules)) / 100
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.15)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.85
