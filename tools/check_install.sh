# Installs the committed tree in each supported way, and runs the main job from each, outside the checkout.
# `./dev check-install` runs this inside its environment.
set -euo pipefail
root=$ROBONAUT_DEV
venv=$(dirname "$(dirname "$(command -v python3)")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

PYTHONPATH=$root/test:$PYTHONPATH python3 -c "
import pathlib, bags, pictures
from robonaut_predict.io.scenes import write_scene
from robonaut_predict.sim.operator import simulate_reaches
for seed in range(5):
    pictures.save(pathlib.Path(f'run_{seed}'), pictures.images(seed))
write_scene(pathlib.Path('scene.yaml'), pictures.SCENE.objects)
bags.write(pathlib.Path('bag'), bags.of_track(simulate_reaches(1, 1, 99)[0].track))"

main_job() {
  robonaut-predict intent simulate -o "$1/data"
  robonaut-predict intent train "$1/data" -o "$1/intent.yaml"
  robonaut-predict intent predict "$1/intent.yaml" bag | grep 'alarm horizontal'
  robonaut-predict skill learn run_[0-3] --scene scene.yaml -o "$1/cube.yaml"
  robonaut-predict skill check "$1/cube.yaml" run_4
  robonaut-predict skill show "$1/cube.yaml" >/dev/null
}

with_pip() (
  echo "== pip install $2"
  unset PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "$2"
  PATH=$work/$1/bin:/usr/bin:/bin main_job "$1"
)

git clone --quiet "file://$root" src/robonaut_predict
(unset PYTHONPATH; python3 -m venv builder; builder/bin/pip wheel --quiet --no-deps -w wheels src/robonaut_predict)
git -C src/robonaut_predict clean -qfdx

(
  echo "== colcon build"
  # Leave the checkout and its build behind.
  without() { tr : '\n' <<<"$1" | grep -v -e "^$root\$" -e "^$(dirname "$venv")/install" | paste -sd: || true; }
  for name in PATH PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH COLCON_PREFIX_PATH; do
    export "$name=$(without "${!name:-}")"
  done
  for package in tf2_msgs control_msgs vision_msgs; do
    python3 -c "import $package" 2>/dev/null || cp -r "$root/tools/standins/$package" src
  done
  colcon build --base-paths src --cmake-args -DPython3_EXECUTABLE="$venv/bin/python3" >colcon.log 2>&1 ||
    { cat colcon.log; exit 1; }
  (colcon test --base-paths src --packages-select robonaut_predict && colcon test-result --all) >colcon.log 2>&1 ||
    { colcon test-result --verbose; exit 1; }
  tail -n 1 colcon.log
  rm -rf src build
  set +u; source install/local_setup.bash; set -u
  python3 -c "import robonaut_predict as p; assert p.__file__.startswith('$work/install'), p.__file__; p.Predictor"
  main_job colcon
  cp -r "$root/test" tests
  ROBONAUT_DATA=/nowhere python3 -m pytest -q -p no:cacheprovider tests/test_launch.py tests/test_predictor_node.py \
    tests/test_skill_nodes.py -k 'launch or (live and (filter or generated) and not real)'
)
with_pip from_wheel wheels/*.whl
with_pip from_git "git+file://$root"
echo "All three installations work."
