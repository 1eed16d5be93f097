"""The layers, and that the docs and example files are true."""

import ast
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import reference
import yaml

from robonaut_predict.cli.main import build_parser
from robonaut_predict.core.options import WorkspaceSettings
from robonaut_predict.io.scenes import read_scene
from robonaut_predict.io.targets import read_targets
from robonaut_predict.skill.execution import ErrorCode

ROOT = Path(__file__).parents[1]
SOURCE, PAGES = ROOT / "robonaut_predict", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = {
    "__init__.py": 4,
    "cli": 6,
    "demo": 5,
    "nodes": 4,
    "doctor": 3.5,
    "report": 3,
    "sim": 3,
    "io": 3,
    "intent": 2,
    "skill": 2,
    "locator": 2,
    "hmm": 1,
    "perception": 1,
    "handover": 1,
    "core": 0,
}
ROS = {"rclpy", "launch", "launch_ros", "msg", "srv", "action"}


@pytest.mark.parametrize("path", sorted(SOURCE.rglob("*.py")), ids=lambda path: str(path.relative_to(SOURCE)))
def test_imports_point_one_way(path):
    parts = path.relative_to(SOURCE).parts
    own = LAYERS.get(parts[0], 0)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "level", 0) in (0, len(parts)):
            for name in [node.module] if getattr(node, "module", None) else [alias.name for alias in node.names]:
                top = name.split(".")[0]
                assert top == parts[0] or not getattr(node, "level", 0) or LAYERS.get(top, -1) < own, name
                assert own >= LAYERS["nodes"] or not (top in ROS or top.endswith("_msgs")), name


def test_all_that_is_imported_is_declared():
    declared = set(re.findall(r"[\w-]+", (ROOT / "package.xml").read_text() + (ROOT / "setup.cfg").read_text()))
    names = {"cv2": "python3-opencv", "PIL": "python3-pil", "yaml": "python3-yaml", "sklearn": "python3-sklearn"}
    imported = {
        (alias.name if isinstance(node, ast.Import) else node.module).split(".")[0]
        for path in (*SOURCE.rglob("*.py"), *(ROOT / "launch").glob("*.py"))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        for alias in node.names
    } - sys.stdlib_module_names
    assert "rclpy" in imported
    assert [name for name in imported if not {name, name.replace("_", "-"), names.get(name)} & declared] == []


def test_help_loads_no_numpy():
    code = "import sys, robonaut_predict.cli.main; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_nodes_need_no_training_libraries():
    pytest.importorskip("rclpy")
    nodes = [
        "intent_predictor",
        "keyframe_recorder",
        "execution_monitor",
        "skill_executor",
        "handover",
        "object_locator",
    ]
    code = "".join(f"import robonaut_predict.nodes.{node}\n" for node in nodes) + "import sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "rclpy" in loaded and not loaded & {
        "hmmlearn",
        "sklearn",
        "scipy",
        "matplotlib",
        "rosbags",
        "joblib",
        "rich",
    }


def test_the_reference_has_every_parameter_topic_and_error():
    text = reference.PAGE.read_text()
    assert text == reference.page()
    nodes = "".join(path.read_text() for path in (SOURCE / "nodes").rglob("*.py"))
    names = re.findall(
        r'(?:create_publisher|create_subscription|create_service|Inbox|Canvas|trigger|ActionClient)\([^")]*"([\w/]+)"',
        nodes,
    )
    codes = re.findall(r"uint8 (\w+)=", (ROOT / "action" / "ExecuteSkill.action").read_text())
    assert len(names) > 30 and [name for name in names + codes if f"`{name}`" not in text] == []
    raised = {code for path in SOURCE.rglob("*.py") for code in re.findall(r"ErrorCode\.(\w+)", path.read_text())}
    assert raised == set(codes) and [(code.name, code) for code in ErrorCode] == list(zip(codes, range(99)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_in_the_docs_are_real(page):
    text = page.read_text().replace("\\\n", " ")
    for link in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / link).exists(), link
    for command in re.findall(r"^robonaut-predict (.*)", text, re.MULTILINE):
        assert build_parser().parse_args(shlex.split(command, comments=True)).runs
    for name, arguments in re.findall(r"ros2 launch robonaut_predict (\S+\.py)([^`\n]*)", text):
        known = (ROOT / "launch" / name).read_text()
        shared = dict(
            re.findall(
                r"^(HAND|ROBOT) = \(([^)]*)", (SOURCE / "nodes" / "support" / "launching.py").read_text(), re.MULTILINE
            )
        )
        for group in ("ROBOT", "HAND"):
            known = known.replace(f"*{group}", shared[group])
        known += '"namespace" "use_sim_time" "params_file" "rviz"'
        assert all(f'"{argument}"' in known for argument in re.findall(r"(\w+):=", arguments)), arguments


def test_the_example_files_are_valid():
    assert read_scene(ROOT / "config" / "scene.yaml").objects and read_targets(ROOT / "config" / "targets.csv")[1].frame
    classes = {cls for group in reference.GROUPS.values() for cls in group}
    for path in (ROOT / "config").rglob("*.yaml"):
        for section in yaml.safe_load(path.read_text()).values() if path.name != "scene.yaml" else ():
            values = section["ros__parameters"]
            for cls in classes:
                own = {spec.name: values.pop(spec.name) for spec in fields(cls) if spec.name in values}
                assert cls(**{"workspace": (0, 0, 0, 1, 1, 1)} | own if issubclass(cls, WorkspaceSettings) else own)
            assert values == {}, path
