import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.preprocessing import StandardScaler

from workbench.core.errors import WorkbenchError
from workbench.data.features import table as encoding
from workbench.data.features.table import TableEncoder


def as_csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def encode(table):
    return TableEncoder.fit([table]).transform(table)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(random):
    return {
        "id": np.arange(200),
        "mass": np.where(random.random(200) < 0.2, np.nan, random.lognormal(size=200)),
        "site": random.choice(["north", "south", "east"], 200),
        "seen": random.integers(17_000, 19_000, 200).astype("datetime64[D]"),
    }


def test_well_behaved_columns_get_z_scores(read, random):
    values = np.column_stack([random.normal(50, 4, 500), random.random(500), random.integers(0, 2, 500)])
    features = encode(read(as_csv(**dict(zip("abc", values.T, strict=True)))))
    assert features.dtype == np.float32
    assert np.abs(features - StandardScaler().fit_transform(values)).mean() < 0.02


@pytest.mark.parametrize("slip", [1e4, 1e300])
def test_an_outlier_neither_dominates_nor_flattens_its_column(read, random, slip):
    features = encode(read(as_csv(x=[*random.normal(size=300), slip])))[:, 0]
    assert features[:-1].std() > 0.6 and features[:-1].max() < features[-1] < 7


def test_features_are_centred_and_leave_out_ids(read, mixed):
    features = encode(read(as_csv(**mixed)))
    assert features.shape == (200, 2 + 3 + 3)  # mass and its gaps; three sites; time and season
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=1e-5)
    assert 2.5 < features.var(axis=0).sum() < 3.5


def test_neither_row_order_nor_splitting_into_tables_matters(read, mixed):
    whole = read(as_csv(**mixed))
    halves = [read(as_csv(**{name: v[start::2][::-1] for name, v in mixed.items()})) for start in (1, 0)]
    np.testing.assert_array_equal(TableEncoder.fit(halves).transform(whole), encode(whole))


def test_other_tables(read, mixed):
    table = read(as_csv(**mixed))
    encoder, options = TableEncoder.fit([table]), vars(table.options_for_similar())
    _, mass, site, seen = table.row(3)
    one = read(f"SITE;seen;mass\n{site.upper()};{seen};{mass.replace('.', ',')}\n", **options)
    np.testing.assert_array_equal(encoder.transform(one)[0], encoder.transform(table)[3])
    assert np.abs(encoder.transform(read("site,seen,mass\nwest,,\n", **options))).max() < 1
    with pytest.raises(WorkbenchError, match='"mass", "seen"'):
        encoder.transform(read("site,x\nnorth,1\n"))


def test_nothing_to_learn_from(read):
    assert encode(read("id,x,kind\n1,5,a\n2,5,a\n")).shape == (2, 0)


def test_rare_categories_are_pooled(read):
    assert encode(read(as_csv(town=[f"t{n % 300}" for n in range(900)]))).shape == (900, 33)


def test_a_very_wide_table_keeps_its_distances(read, random, monkeypatch):
    table = read(as_csv(**{f"v{n}": random.normal(size=20).round(2) for n in range(1200)}))
    exact = pdist(encode(table))
    monkeypatch.setattr(encoding, "MOST_DIMENSIONS", 512)
    assert encode(table).shape == (20, 512)
    np.testing.assert_allclose(pdist(encode(table)), exact, rtol=0.15)


def test_pixels_that_are_rarely_lit_stay_small(read, random):
    pixels = {f"p{n}": random.integers(0, 17, 300) for n in range(20)}
    rare = (np.arange(300) < 3) * 2
    assert encode(read(as_csv(**pixels, rare=rare)))[:, -1].max() < 0.5
    assert encode(read(as_csv(p=pixels["p0"], rare=rare)))[:, -1].max() > 2
