"""Numbers as the benchmark's tools take them: one out of range is a refusal that takes time, not a schema failure."""

from typing import Annotated

from pydantic import Field

from ...schema import Numeric

Whole = Annotated[int, Numeric]
Amount = Annotated[float, Field(allow_inf_nan=True), Numeric]
