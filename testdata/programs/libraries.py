"""A little real work for each library. Each that is named must print the same with and without gate."""

import os
import sys


def samples():
    import numpy

    features = numpy.random.default_rng(0).random((2000, 10))
    return features, (features[:, 0] > 0.5).astype(int)


def try_numpy():
    import numpy

    square = samples()[0][:300] @ samples()[0][:300].T + numpy.eye(300)
    return numpy.allclose(square @ numpy.linalg.inv(square), numpy.eye(300))


def try_torch():
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    torch.manual_seed(0)
    features, model = torch.randn(512, 32), torch.nn.Linear(32, 1)
    optimiser = torch.optim.Adam(model.parameters())
    for batch, wanted in DataLoader(
        TensorDataset(features, features.sum(1, keepdim=True)), 64, num_workers=2
    ):
        torch.nn.functional.mse_loss(model(batch), wanted).backward()
        optimiser.step()
    torch.save(model.state_dict(), "model.pt")
    return round(torch.load("model.pt", mmap=True, weights_only=True)["bias"].item(), 4)


def try_xgboost():
    import xgboost

    model = xgboost.XGBClassifier(n_estimators=5).fit(*samples())
    model.save_model("model.json")
    return model.score(*samples())


def try_lightgbm():
    import lightgbm

    return lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(*samples()).score(*samples())


def try_duckdb():
    import duckdb

    groups = "select i % 8000000 as key, count(*) as n from range(12000000) numbers(i) group by key"
    return duckdb.connect("data.duckdb").sql(f"select count(*), sum(n) from ({groups})").fetchall()


def try_polars():
    import polars

    polars.DataFrame({"a": range(100_000)}).write_parquet("polars.parquet")
    return polars.scan_parquet("polars.parquet").group_by(polars.col("a") % 7).len().collect().height


def try_pyarrow():
    import pyarrow.dataset
    import pyarrow.parquet

    table = pyarrow.table({"a": range(100_000), "key": [1, 2, 3, 4] * 25_000})
    pyarrow.dataset.write_dataset(table, "parts", format="parquet", partitioning=["key"])
    return pyarrow.parquet.read_table("parts", memory_map=True).num_rows


def try_numba():
    import numba

    @numba.njit(parallel=True)
    def total(values):
        result = 0
        for i in numba.prange(len(values)):
            result += values[i]
        return result

    return total(samples()[1])


def try_scipy():
    import scipy.fft
    import scipy.linalg

    return round(scipy.linalg.svd(abs(scipy.fft.fft2(samples()[0], workers=-1)), compute_uv=False)[0])


def try_sklearn():
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score

    return cross_val_score(HistGradientBoostingClassifier(max_iter=3), *samples(), n_jobs=2, cv=2).mean()


def try_joblib():
    import joblib

    return 1 <= joblib.cpu_count(only_physical_cores=True) <= os.cpu_count()


def try_psutil():
    import psutil

    own = psutil.Process()
    return own.memory_info().rss < psutil.virtual_memory().total, own.cpu_affinity() == sorted(
        os.sched_getaffinity(0)
    )


def try_matplotlib():
    import matplotlib.pyplot

    matplotlib.pyplot.plot([1, 2])
    matplotlib.pyplot.savefig("plot.png")
    return os.path.getsize("plot.png")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, globals()["try_" + name]())
