"""Keeps the demo, replays and tests away from real robots."""

from __future__ import annotations

import os


def isolated_environment() -> dict[str, str]:
    """The variables that hold ROS to this machine, in a domain of its own."""
    variables = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_DOMAIN_ID": os.environ.get("ROBONAUT_DOMAIN_ID", "87"),
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables
