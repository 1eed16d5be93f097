"""The simulated tabletop, away from any robot. `./dev exec` reaches it; see docs/simulator.md for other shells."""

from robonaut_predict.nodes.support.launching import describe, isolate, node, rviz


def generate_launch_description():
    return describe(lambda values: [*isolate(), node("simulator", values), *rviz(values)])
