"""Estimate what an air-quality network did not measure, from what it did."""

from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airstead.data.flags import Flag as Flag
    from airstead.data.observations import Observations as Observations
    from airstead.data.observations import Site as Site
    from airstead.data.result import Result as Result
    from airstead.data.simulation import simulate as simulate
    from airstead.errors import InputError as InputError
    from airstead.jobs.check.job import check as check
    from airstead.jobs.check.result import Checked as Checked
    from airstead.jobs.demo import Tour as Tour
    from airstead.jobs.demo import demo as demo
    from airstead.jobs.dynamics import dynamics as dynamics
    from airstead.jobs.effect.job import effect as effect
    from airstead.jobs.effect.result import Effect as Effect
    from airstead.jobs.fill.job import fill as fill
    from airstead.jobs.fill.result import Filled as Filled
    from airstead.jobs.forecast.job import forecast as forecast
    from airstead.jobs.forecast.model import ForecastModel as ForecastModel
    from airstead.jobs.forecast.result import Forecast as Forecast
    from airstead.jobs.inspect.job import inspect as inspect
    from airstead.jobs.inspect.result import Inspection as Inspection
    from airstead.jobs.load import load as load
    from airstead.jobs.plan.job import plan as plan
    from airstead.jobs.plan.result import Plan as Plan
    from airstead.jobs.plan.siting import Siting as Siting
    from airstead.jobs.proxy.fit import fit as fit
    from airstead.jobs.proxy.fleet import FleetPrediction as FleetPrediction
    from airstead.jobs.proxy.portable_proxy import PortablePrediction as PortablePrediction
    from airstead.jobs.proxy.portable_proxy import PortableProxy as PortableProxy
    from airstead.jobs.proxy.predict import predict as predict
    from airstead.jobs.proxy.prediction import Prediction as Prediction
    from airstead.jobs.proxy.station_proxy import Proxy as Proxy
    from airstead.jobs.rank.job import rank as rank
    from airstead.jobs.rank.result import Ranking as Ranking
    from airstead.jobs.ratify import Ratified as Ratified
    from airstead.jobs.ratify import ratify as ratify
    from airstead.jobs.reconstruct.delay_result import DelayReconstruction as DelayReconstruction
    from airstead.jobs.reconstruct.grid_result import Grid as Grid
    from airstead.jobs.reconstruct.job import reconstruct as reconstruct
    from airstead.jobs.reconstruct.result import Reconstruction as Reconstruction
    from airstead.jobs.run.job import run as run
    from airstead.jobs.run.result import Status as Status
    from airstead.jobs.stats.job import stats as stats
    from airstead.jobs.stats.result import Compliance as Compliance
    from airstead.jobs.stats.rule_files import RULE_SETS as RULE_SETS
    from airstead.jobs.trend.job import trend as trend
    from airstead.jobs.trend.result import Trend as Trend
    from airstead.jobs.watch.alarms import Alarm as Alarm
    from airstead.jobs.watch.events import Event as Event
    from airstead.jobs.watch.job import watch as watch
    from airstead.jobs.watch.model import WatchModel as WatchModel
    from airstead.jobs.watch.result import Watched as Watched
    from airstead.kinetics.driven.result import DrivenDynamics as DrivenDynamics
    from airstead.kinetics.paper.result import PaperDynamics as PaperDynamics
    from airstead.kinetics.paper.settings import PaperSettings as PaperSettings
    from airstead.models.estimates import Estimates as Estimates
    from airstead.numerics.information.mutual_information import (
        mutual_information as mutual_information,
    )
    from airstead.readers.reading import read as read

__version__ = "0.2.0"

# Names load on first use, so that `airstead --help` imports no numerical library.
_MODULES = {
    "Alarm": "jobs.watch.alarms",
    "Checked": "jobs.check.result",
    "Compliance": "jobs.stats.result",
    "DelayReconstruction": "jobs.reconstruct.delay_result",
    "DrivenDynamics": "kinetics.driven.result",
    "Effect": "jobs.effect.result",
    "Estimates": "models.estimates",
    "Event": "jobs.watch.events",
    "Filled": "jobs.fill.result",
    "Flag": "data.flags",
    "FleetPrediction": "jobs.proxy.fleet",
    "Forecast": "jobs.forecast.result",
    "ForecastModel": "jobs.forecast.model",
    "Grid": "jobs.reconstruct.grid_result",
    "InputError": "errors",
    "Inspection": "jobs.inspect.result",
    "Observations": "data.observations",
    "PaperDynamics": "kinetics.paper.result",
    "PaperSettings": "kinetics.paper.settings",
    "Plan": "jobs.plan.result",
    "PortablePrediction": "jobs.proxy.portable_proxy",
    "PortableProxy": "jobs.proxy.portable_proxy",
    "Prediction": "jobs.proxy.prediction",
    "Proxy": "jobs.proxy.station_proxy",
    "RULE_SETS": "jobs.stats.rule_files",
    "Ranking": "jobs.rank.result",
    "Ratified": "jobs.ratify",
    "Reconstruction": "jobs.reconstruct.result",
    "Result": "data.result",
    "Site": "data.observations",
    "Siting": "jobs.plan.siting",
    "Status": "jobs.run.result",
    "Tour": "jobs.demo",
    "Trend": "jobs.trend.result",
    "WatchModel": "jobs.watch.model",
    "Watched": "jobs.watch.result",
    "check": "jobs.check.job",
    "demo": "jobs.demo",
    "dynamics": "jobs.dynamics",
    "effect": "jobs.effect.job",
    "fill": "jobs.fill.job",
    "fit": "jobs.proxy.fit",
    "forecast": "jobs.forecast.job",
    "inspect": "jobs.inspect.job",
    "load": "jobs.load",
    "mutual_information": "numerics.information.mutual_information",
    "plan": "jobs.plan.job",
    "predict": "jobs.proxy.predict",
    "rank": "jobs.rank.job",
    "ratify": "jobs.ratify",
    "read": "readers.reading",
    "reconstruct": "jobs.reconstruct.job",
    "run": "jobs.run.job",
    "simulate": "data.simulation",
    "stats": "jobs.stats.job",
    "trend": "jobs.trend.job",
    "watch": "jobs.watch.job",
}
__all__ = list(_MODULES)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'airstead' has no attribute {name!r}")
        found = getattr(import_module(f"airstead.{_MODULES[name]}"), name)
        if isinstance(found, FunctionType) and "**reading" in (found.__doc__ or ""):
            found.__doc__ = import_module("airstead.readers.options_help").expanded(found)
        return found


def __dir__() -> list[str]:
    return __all__
