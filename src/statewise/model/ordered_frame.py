"""A Dask DataFrame whose Parquet files read back in order. Importing this module needs Dask."""

from __future__ import annotations

from typing import Any

import dask.dataframe as dd


class OrderedFrame(dd.DataFrame):
    """Dask's own file names put part.10 before part.2 for pandas, Arrow and polars. These have leading zeros."""

    def to_parquet(self, path: Any, **options: Any) -> Any:
        options.setdefault("name_function", "part.{:06d}.parquet".format)
        return dd.to_parquet(self, path, **options)
