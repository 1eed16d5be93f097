"""The ways of seeing that a skill model may hold."""

from .hue.tracker import HuePerception
from .interface import Perception
from .pointed.tracker import PointedPerception

METHODS: list[type[Perception]] = [HuePerception, PointedPerception]
