"""What the model expects of new patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayeside import tables
from bayeside.display import Displayable
from bayeside.distributions import Draws
from bayeside.errors import InputError
from bayeside.evidence import Measure
from bayeside.inference.measured import MeasuredDraws
from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.regression.covariates import require_domain
from bayeside.regression.families import Family, Poisson
from bayeside.regression.model import Model
from bayeside.regression.sampling import Sample
from bayeside.regression.survival import Survival
from bayeside.regression.variables import require_cells
from bayeside.tables.cells import key

MAX_PATIENTS = 10_000


@dataclass(frozen=True, eq=False)
class Predictions(Displayable):
    """What the model expects of new patients, from `Fit.predict`. Each prediction is made when it is asked for."""

    model: Model
    sample: Sample
    values: Mapping[str, Array]
    clusters: Index
    """Each patient's cluster, or -1 for one that the data did not have."""
    exposure: Array
    at: Any
    seed: int

    def __len__(self) -> int:
        return len(self.clusters)

    @property
    def measure(self) -> Measure:
        """The quantity that `expected` gives, such as a risk or a mean."""
        return self.model.family.expectation(self.at)[0]

    @property
    def outside(self) -> list[str]:
        """The measurements in which some new patient lies beyond all those analysed."""
        seen = self.model.values
        return [name for name, x in self.values.items() if x.min() < seen[name].min() or x.max() > seen[name].max()]

    def _predictor(self, patient: int) -> tuple[Array, np.random.Generator]:
        patient, model, draws = range(len(self))[patient], self.model, self.sample.values
        rng = np.random.default_rng([self.seed, patient])
        eta = model.predictor(model.matrix({name: x[[patient]] for name, x in self.values.items()}, 1), None, draws)
        if model.cluster and self.clusters[patient] < 0:
            return rng.normal(eta, np.exp(draws[model.clusters.start - 1])), rng
        return eta + draws[model.clusters][self.clusters[patient]] if model.cluster else eta, rng

    def _family(self, patient: int) -> Family:
        return self.model.family.for_patient({name: float(x[patient]) for name, x in self.values.items()})

    @quiet
    def expected(self, patient: int = 0) -> Draws:
        """What is this patient's risk, mean, rate or chance of surviving to `at`?

        Args:
            patient: The patient's row among the new patients, counted from 0.
        """
        function = self._family(patient).expectation(self.at)[1]
        each = function(self._predictor(patient)[0], self.sample.values[self.model.own])[0]
        return MeasuredDraws(self.sample.draws(each), self.measure)

    @quiet
    def outcome(self, patient: int = 0) -> Draws:
        """What will this patient's outcome be? It allows for chance, as well as for the uncertain parameters.

        The outcome is 1 or 0, a value, a count, a level's rank from 0, or a time cut off at `at`.

        Args:
            patient: The patient's row among the new patients, counted from 0.
        """
        eta, rng = self._predictor(patient)
        family = self._family(patient).take(np.array([0]))
        family.expectation(self.at)  # which refuses a time past this arm's follow-up
        if isinstance(family, Poisson):
            family = replace(family, log_exposure=np.log(self.exposure[[patient], None]))
        found = family.simulate(eta, self.sample.values[self.model.own], rng)[0]
        return self.sample.draws(np.minimum(found, self.at) if isinstance(family, Survival) else found)


def predict(model: Model, sample: Sample, patients: Any, at: Any, seed: int) -> Predictions:
    if isinstance(patients, Mapping):
        try:
            patients = pd.DataFrame(patients, None if any(map(np.ndim, patients.values())) else [0])
        except ValueError:
            raise InputError("the new patients' columns must be single values, or lists equally long") from None
    frame = tables.read_table(patients)
    if not 0 < len(frame) <= MAX_PATIENTS:
        raise InputError(f"there are {len(frame):,} new patients; give from 1 to {MAX_PATIENTS:,} at a time")
    headers = {key(header).replace(" ", "_") for header in frame.columns}
    values = {name: variable.read(frame) for name, variable in model.variables.items() if name != model.cluster}
    clusters, exposure = np.full(len(frame), -1), np.ones(len(frame))
    if model.cluster and key(model.cluster).replace(" ", "_") in headers:
        known = {key(level): i for i, level in enumerate(model.variables[model.cluster].levels)}
        labels = tables.label_column(frame, model.cluster)
        clusters = np.array([*(known.get(key(label), -1) for label in labels.categories), -1])[labels.codes]
    for name in model.outcome_columns[1:] if isinstance(model.family, Poisson) else ():
        if key(name).replace(" ", "_") in headers:
            exposure = tables.numeric_column(frame, name)
            require_cells(frame, name, exposure, ~(exposure > 0), "is no exposure; give the person-time to predict for")
    for name, column in values.items():
        require_cells(frame, name, column, np.isnan(column), "is empty, and the prediction depends on it")
    for basis in (basis for term in model.covariates.terms for basis in term):
        require_domain(frame, basis.factor, values[basis.factor.column])
    return Predictions(model, sample, values, clusters, exposure, at, seed)
