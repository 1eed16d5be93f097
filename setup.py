"""Installs the ROS-free library and command line. colcon uses CMakeLists.txt instead."""

from setuptools import setup

setup()
