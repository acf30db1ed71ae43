"""How consumers buy. A scenario picks one model by the `model` key of its `[demand]` table."""

from typing import Annotated

from pydantic import Field

from .coffee import CoffeeDemand
from .elastic import Elastic
from .logit import Logit
from .prosus import ProsusDemand

DemandRules = Annotated[Logit | Elastic | ProsusDemand | CoffeeDemand, Field(discriminator="model")]
