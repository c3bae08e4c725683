"""Trial designs, their monitoring and their simulation, in words, tables and figures."""

from bayeside.report.design.adaptive import describe_adaptive_calibration, describe_simulation
from bayeside.report.design.monitoring import describe_interim
from bayeside.report.design.overview import describe_design

__all__ = ["describe_adaptive_calibration", "describe_design", "describe_interim", "describe_simulation"]
