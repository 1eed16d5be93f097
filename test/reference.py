"""The generated half of docs/reference.md. After changing a setting: ./dev exec python3 test/reference.py"""

from dataclasses import fields
from pathlib import Path

from robonaut_predict.core.options import WorldSettings
from robonaut_predict.handover.options import HandoverSettings
from robonaut_predict.intent.options import PredictOptions
from robonaut_predict.nodes.support import parameters as p
from robonaut_predict.skill.options import Limits

PAGE, MARK = (
    Path(__file__).parents[1] / "docs" / "reference.md",
    "<!-- The tables below are written by test/reference.py. -->",
)
GROUPS = {
    "`intent_predictor`, `keyframe_recorder`, `skill_executor`, `handover` and `object_locator`": (
        WorldSettings,
        p.InputParameters,
    ),
    "`intent_predictor`": (p.PredictorParameters, PredictOptions),
    "`keyframe_recorder`": (p.RecordingParameters, p.CameraParameters, p.TipParameters),
    "`execution_monitor`": (p.SkillsParameters, p.MonitorParameters, p.CameraParameters),
    "`skill_executor`": (p.SkillsParameters, Limits, p.ExecutorParameters, p.TipParameters, p.CommandParameters),
    "`handover`": (HandoverSettings, p.TipParameters, p.CommandParameters),
    "`object_locator`": (p.LocatorParameters, p.CameraParameters),
    "`simulator`": (p.SimulatorParameters, p.LayoutParameters),
}


def page():
    lines = [PAGE.read_text().split(MARK)[0] + MARK]
    for title, classes in GROUPS.items():
        lines += ["", f"### {title}", "", "| Parameter | Default | Meaning |", "|---|---|---|"]
        for spec in (spec for cls in classes for spec in fields(cls)):
            default = "" if spec.default in ("", (), None) else f"`{str(spec.default).lower()}`"
            choices = f": {', '.join(spec.metadata['choices'])}" if spec.metadata["choices"] else ""
            lines.append(f"| `{spec.name}` | {default} | {spec.metadata['description']}{choices} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
