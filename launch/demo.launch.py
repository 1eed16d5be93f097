"""The demo, with RViz, away from any robot."""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchDescription
from robonaut_predict.nodes.support.launching import PACKAGE, isolate, rviz


def build(context):
    values = {**context.launch_configurations, "namespace": "", "use_sim_time": "false"}
    demo = ExecuteProcess(
        cmd=[ExecutableInPackage("robonaut-predict", PACKAGE), "demo", "--out", values["out"]],
        name="demo",
        output="screen",
        on_exit=Shutdown(reason="the demo is over"),
    )
    return [*isolate(), demo, *rviz(values)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("out", default_value="demo_output", description="where results go"),
            DeclareLaunchArgument("rviz", default_value="true", description="also start RViz"),
            OpaqueFunction(function=build),
        ]
    )
