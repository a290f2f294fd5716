"""Learning to forecast a 2D flow from series of it, and forecasting."""

from sinr_viewer.fitting.forecasting.forecasts import forecast
from sinr_viewer.fitting.forecasting.learning import train_forecast

__all__ = ["forecast", "train_forecast"]
