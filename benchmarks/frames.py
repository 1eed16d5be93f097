"""What a frame costs the monitor, beside transformers on torch. TORCH_PYTHON is an interpreter that has those."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pictures
import workbench

from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.perception.appearance import encoder, weights
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import Monitor

from .timing import compare

PEER = f"""
import sys, time, numpy as np, torch
from transformers import AutoModel
torch.set_num_threads(1)
model = AutoModel.from_pretrained("{weights.REPOSITORY}", revision="{weights.REVISION}").eval()
rgb = torch.tensor(np.load(sys.argv[1])[..., ::-1] / 255).float()
pixels = ((rgb - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])).permute(2, 0, 1)[None]
with torch.inference_mode():
    tokens = model.layernorm(model(pixels, output_hidden_states=True).hidden_states[{encoder.BLOCKS}])
    np.save(sys.argv[2], torch.nn.functional.normalize(tokens[0, 1:], dim=1).numpy())
    begun = time.process_time()
    for _ in range(8):
        model(pixels)
print((time.process_time() - begun) / 8)
"""
PROBE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3)"
)


def frame():
    if not (python := os.environ.get("TORCH_PYTHON")):
        sys.exit("set TORCH_PYTHON to an interpreter with torch and transformers")
    skill = learn_skill([workbench.run(seed) for seed in range(4)])
    films = [workbench.film(seed) for seed in range(10, 30)]
    frames, (rows, columns) = sum(map(len, films)), skill.appearance.grid.shape
    with tempfile.TemporaryDirectory() as name:
        work, peaks = Path(name), []
        save_skill(work / "skill.yaml", skill)
        runs = [pictures.save(work / str(i), film) for i, film in enumerate(films)]
        image = cv2.resize(films[0][2], (columns * encoder.PATCH, rows * encoder.PATCH), interpolation=cv2.INTER_AREA)
        np.save(work / "image.npy", image)

        def peer():
            command = [python, "-c", PEER, work / "image.npy", work / "features.npy"]
            return float(
                subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONPATH": ""}).stdout
            )

        def check():
            command = [sys.executable, "-c", PROBE, "robonaut-predict", "skill", "check", work / "skill.yaml", *runs]
            used, megabytes = map(float, subprocess.check_output(command).split())
            peaks.append(megabytes)
            return used / frames

        def scored():
            begun = time.process_time()
            for film in films[:6]:
                monitor = Monitor(skill)
                for own in film:
                    monitor.add(own)
                monitor.verdict()
            return (time.process_time() - begun) / sum(map(len, films[:6]))

        compare(f"skill check's CPU a frame, {len(runs)} runs of {len(films[0])}, with start-up", check, peer, rounds=3)
        compare("Monitor's CPU a keyframe, each one scored", scored, peer, rounds=3)
        cosines = (
            encoder.encode(image, (rows, columns)).reshape(rows * columns, -1) * np.load(work / "features.npy")
        ).sum(1)
        print(f"  skill check takes {max(peaks):.0f} MB; the features' cosine to transformers' is {cosines.mean():.3f}")
