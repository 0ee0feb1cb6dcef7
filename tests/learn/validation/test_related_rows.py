"""The estimate holds where rows are copies, are one person's, or come in time."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from spoilt import noise, saved, seasons, signal, visits, with_notes
from support import SHARED, needs_shared, shared_table

import hornbeam as hb


def public(name):
    path, target = shared_table(name)
    return pd.read_csv(path), target


def head(tree):
    return str(tree).split("\n\n")[0]


def test_a_public_table_twice_gives_the_tree_and_estimate_of_once():
    frame, target = public("pima")
    once, twice = hb.fit(frame, target), hb.fit(pd.concat([frame, frame]), target)
    assert twice.n_leaves == once.n_leaves and twice.estimate.score == once.estimate.score
    assert twice.predict_proba(frame) == pytest.approx(once.predict_proba(frame))
    assert "copies" in head(twice) and "1,536 rows" in head(twice)


@pytest.mark.parametrize("times", [2, 5])
def test_noise_many_times_over_is_still_noise(times):
    frame = pd.concat([noise(0, 500)] * times).sample(frac=1, random_state=0)
    tree = hb.fit(frame, "y")
    assert tree.n_leaves <= 2 and tree.estimate.score < 0.56
    assert hb.cross_validate(frame, "y", algorithm="greedy").score < 0.56


def stamped(frame, how):
    rng, n_rows = np.random.default_rng(0), 2 * len(frame)
    if how == "join":
        frame = frame.loc[frame.index.repeat(rng.integers(1, 5, len(frame)))]
        return frame.assign(item=rng.choice(list("uvwxyz"), len(frame)), count=rng.integers(1, 9, len(frame)))
    stamps = {
        "line": np.arange(n_rows),
        "ticket": rng.permutation(n_rows),
        "file": np.repeat(["may.csv", "june.csv"], len(frame)),
        "exported": np.datetime64("2024-01-01T00:00:00") + np.arange(n_rows),
    }
    return pd.concat([frame, frame]).assign(**{how: stamps[how]})


@pytest.mark.parametrize("how", ["line", "ticket", "file", "exported", "join"])
def test_copies_that_differ_in_an_added_column_share_a_fold(how):
    frame = stamped(noise(0, 500), how)
    tree = hb.fit(frame, "y")
    assert "near copies" in head(tree) and tree.estimate.score < 0.58
    assert hb.cross_validate(frame, "y", algorithm="greedy").score < 0.58


def test_a_note_that_only_near_copies_have_is_stored_nowhere():
    frame = pd.concat([with_notes(signal(0, 300))] * 5).assign(line=np.arange(1500))
    assert "secret" not in saved(hb.fit(frame, "y"))


@pytest.mark.parametrize("name", ["titanic", "mushroom"])
def test_numbered_rows_that_are_alike_by_nature_are_no_near_copies(name):
    frame, target = public(name)
    assert "copies" not in head(hb.fit(frame.assign(line=np.arange(len(frame))), target))


def test_rows_that_share_a_shop_but_not_a_target_are_no_near_copies():
    shops = signal(0, 200).drop(columns="y").sample(1000, replace=True, random_state=0).reset_index(drop=True)
    assert "copies" not in head(hb.fit(shops.join(noise(1, 1000)[["a", "y"]].rename(columns={"a": "own"})), "y"))


def test_an_oversampled_class_is_scored_as_new_rows_hold_it():
    frame = noise(1, 800).assign(y=np.arange(800) % 10 == 0)
    frame = pd.concat([frame, frame[frame["y"]].sample(640, replace=True, random_state=0)])
    tree, fresh = hb.fit(frame, "y"), noise(2, 5000).assign(y=np.arange(5000) % 10 == 0)
    assert tree.estimate.score < tree.score(fresh) + 0.05
    assert tree.n_leaves <= 4


def test_copies_are_found_in_a_sparse_matrix():
    rng = np.random.default_rng(0)
    X, y = sparse.random(400, 60, 0.2, "csr", random_state=0), rng.integers(2, size=400)
    assert hb.fit(sparse.vstack([X, X]), np.tile(y, 2)).estimate.score < 0.58


def test_rows_that_repeat_by_nature_are_no_copies():
    frame, target = public("titanic")
    tree = hb.fit(frame, target)
    assert "copies" not in head(tree) and tree.estimate.score == pytest.approx(0.785, abs=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_answers_to_a_few_questions_are_no_copies(seed):
    rng = np.random.default_rng(seed)
    mood = rng.normal(size=(3000, 1))
    frame = pd.DataFrame(np.clip((mood + rng.normal(0, 0.5, (3000, 6))).round(), -2, 2), columns=list("abcdef"))
    assert "copies" not in head(hb.fit(frame.assign(y=frame["a"] > frame["b"]), "y"))


@needs_shared
def test_patients_of_a_public_table_stay_whole():
    path = SHARED / "special" / "liver_visits.csv.gz"
    tree = hb.fit(path, "dead")
    assert "patient_id" not in tree.to_sql() and "each patient_id in one fold" in head(tree)
    given = hb.fit(path, "dead", groups="patient_id").estimate  # with a column fewer, its teacher draws other lots
    assert tree.estimate.score == pytest.approx(given.score, abs=0.02)
    assert tree.estimate.score == pytest.approx(0.73, abs=0.04)


@pytest.mark.parametrize(
    ("name", "as_text"), [("CustomerID", False), ("Account No.", True), ("subject", False), ("id", True)]
)
def test_an_identifier_that_repeats_groups_its_rows_and_predicts_nothing(name, as_text):
    frame = visits(0, 200, name, as_text)
    tree = hb.fit(frame, "y")
    assert name in head(tree) and any("share a fold" in note for note in tree.notes)
    assert tree.estimate.score < 0.8 and tree.n_leaves <= 6
    assert name not in tree.to_sql() and "P-1" not in saved(tree)
    assert hb.cross_validate(frame, "y", algorithm="greedy").score < 0.8
    assert tree.predict(frame.drop(columns=name)).tolist() == tree.predict(frame).tolist()


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("PATID", lambda codes: codes),
        ("nhs_number", lambda codes: codes + 10**9),
        ("full name", lambda codes: "Person " + codes.astype(str)),
        ("contact", lambda codes: "p" + codes.astype(str) + "@example.org"),
        ("patient_id", lambda codes: codes + 0.1),
        ("patient_id", lambda codes: [f"{2000 + code // 12}-{code % 12 + 1:02}" for code in codes]),
        ("Subject", lambda codes: pd.Categorical("P-" + codes.astype(str), ordered=True)),
    ],
)
def test_identifiers_of_other_names_and_types(name, written):
    frame = visits(0, 200, name)
    tree = hb.fit(frame.assign(**{name: written(frame[name])}), "y")
    assert f"{name!r} was set aside" in str(tree.notes) and tree.estimate.score < 0.8


@pytest.mark.parametrize("name", ["category_id", "StatusID", "child_num", "device_name", "account_code", "paid"])
def test_a_kind_or_a_count_is_no_identifier(name):
    codes, flipped = np.arange(600) % 8, np.arange(600) % 11 == 0
    assert hb.fit(signal(0, 600).assign(**{name: codes}, y=(codes < 4) ^ flipped), "y").estimate.score > 0.88


def test_categorical_makes_an_identifier_a_predictor():
    frame = visits(0, 40, "store_id", times=30).assign(a=0, b=0, c=0, d=np.arange(1200))
    tree = hb.fit(frame, "y", categorical="store_id")
    assert "store_id" in tree.to_sql() and tree.estimate.score > 0.95


def test_a_code_of_few_values_is_no_identifier():
    frame = signal(0, 500)
    tree = hb.fit(frame.assign(sex_id=(frame.pop("a") > 0).astype(int)), "y")
    assert "sex_id" in tree.to_sql()


def test_groups_and_given_folds_override_what_is_found():
    frame = visits(0, 200)
    assert "patient_id" not in hb.fit(frame, "y", groups=np.arange(1200) // 2).estimate.method
    assert hb.fit(frame, "y", cv=np.arange(1200) % 5).estimate.method == "5-fold cross-validation"
    assert hb.fit(seasons(0, 600), "y", cv=5).estimate.method == "5-fold cross-validation"


def test_folds_that_hold_out_rows_that_they_train_on_are_refused():
    with pytest.raises(hb.OptionError, match="same fold trains on"):
        hb.fit(signal(0, 100), "y", cv=[(np.arange(100), np.arange(50))])


@pytest.mark.parametrize("algorithm", ["auto", "greedy"])
def test_the_report_keeps_people_whole(algorithm, tmp_path):
    frame = visits(0, 150, as_text=True)
    tree = hb.fit(frame, "y", algorithm=algorithm, max_depth=3)
    tree.report(tmp_path / "report.html", frame)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "each patient_id in one fold" in page and ("P-1" in page) == (algorithm == "greedy")


@pytest.mark.parametrize("order", ["rising", "falling", "as text"])
def test_dated_rows_are_validated_on_later_ones(order):
    frame = seasons(0, 2000)
    train, later = frame[:1500], frame[1500:]
    train = train[::-1] if order == "falling" else train
    train = train.assign(day=train["day"].dt.strftime("%d/%m/%Y")) if order == "as text" else train
    tree = hb.fit(train, "y")
    assert "later rows" in head(tree) and "day" not in tree.to_sql()
    assert -0.3 < tree.estimate.score - tree.score(later) < 0.05
    assert "later rows" in (validated := hb.cross_validate(train, "y")).method and validated.score < 0.25


@pytest.mark.parametrize(
    "written",
    [
        lambda rows: rows.assign(order_date=rows["day"].dt.strftime("%Y%m%d").astype(int)).drop(columns="day"),
        lambda rows: rows.assign(timestamp=rows["day"].astype("M8[s]").astype("int64")).drop(columns="day"),
        lambda rows: rows.assign(day=rows.index // 2),
        lambda rows: rows.assign(day=(pd.Timestamp(0) + pd.to_timedelta(40 * rows.index, "s")).time),
        lambda rows: rows.assign(shop=rows.index % 4, count=rows.index).sort_values(["shop", "day"]),
        lambda rows: pd.concat([rows[700:], rows[:700]]),
    ],
    ids=["digits", "seconds", "days", "times", "by shop", "two files"],
)
def test_other_rows_in_time_are_validated_on_later_ones_too(written):
    frame = seasons(0, 2000)
    tree = hb.fit(written(frame[:1500]), "y")
    assert "later rows" in head(tree) and tree.estimate.score < tree.score(written(frame[1500:])) + 0.05


def test_a_season_that_comes_round_is_an_ordinary_column():
    frame = signal(0, 900).assign(day=np.arange(900) % 30, month=np.arange(900) // 75)
    assert "later" not in head(hb.fit(frame, "y"))


def test_a_lasting_change_is_still_learnt_from_the_date():
    frame = seasons(1, 1500).assign(y=lambda rows: rows["x"] + 5 * (rows["day"] > "2021-01-01"))
    tree = hb.fit(frame[:1200], "y")
    assert "day" in tree.to_sql() and tree.score(frame[1200:]) > 0.8


def test_a_large_dated_table_is_grown_on_its_latest_rows_too():
    frame = seasons(1, 150_000)
    frame["y"] = frame["x"] + 5 * (frame["day"] > "2021-01-01") + 3 * (frame["day"] > "2023-10-01")
    tree = hb.fit(frame, "y")
    assert "later rows" in head(tree) and tree.predict(frame[-5000:]).mean() == pytest.approx(8, abs=0.1)


def test_classes_that_come_in_spells_claim_nothing():
    spells = np.random.default_rng(0).permutation(np.arange(40) % 2)
    frame = seasons(0, 2000).assign(y=np.repeat(spells, 50))
    assert hb.fit(frame, "y").estimate.score < 0.65


def test_shuffled_dates_are_an_ordinary_column():
    assert "later" not in head(hb.fit(seasons(0, 600).sample(frac=1, random_state=0), "y"))


@pytest.mark.parametrize("given", [lambda tree: tree, str])
def test_kept_splits_give_no_estimate(given):
    frame = noise(0, 600)
    start = given(hb.fit(frame, "y", algorithm="cart"))
    tree = hb.fit(frame, "y", start=start)
    assert tree.estimate is None and "Expected" not in str(tree) and "evaluate" in head(tree)
    with pytest.raises(hb.OptionError, match="start"):
        hb.cross_validate(frame, "y", start=start)


def test_written_splits_give_no_estimate_either():
    assert hb.fit(noise(0, 300), "y", start="a <= 0.1\na > 0.1").estimate is None


@pytest.mark.parametrize("tail", ["log-normal", "Student's"])
def test_the_standard_error_is_the_spread_of_the_estimate(tail):
    estimates = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 4))
        mean = 1.2 * (X[:, 0] > 0) + 0.3 * X[:, 2]
        y = np.exp(mean + rng.normal(size=1000)) if tail == "log-normal" else mean + rng.standard_t(4, 1000)
        estimates.append(hb.fit(X, y).estimate)
    spread = np.std([estimate.score for estimate in estimates], ddof=1)
    assert 0.6 < np.mean([estimate.standard_error for estimate in estimates]) / spread < 1.6


def test_small_noisy_tables_with_a_steady_drift_mostly_split_on_the_date():
    def splits_on_date(seed):
        rng = np.random.default_rng(seed)
        days = np.sort(rng.integers(0, 1400, 150))
        frame = pd.DataFrame({"day": np.datetime64("2020-01-01") + days, "x": rng.normal(size=150)})
        frame["y"] = frame["x"] + days / 700 + rng.normal(size=150)
        return any(node.feature == "day" for node in hb.fit(frame, "y").nodes)

    assert sum(map(splits_on_date, range(20))) >= 16
