# Sourced by ./dev: makes the environment in .dev if it is missing or outdated, then enters it.

fail() { echo "dev: $*" >&2; exit 2; }
has_module() { python3 -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))"; }

# step NAME KEY COMMAND: runs COMMAND unless it last succeeded with the same KEY.
step() {
  local stamp=$home/$1.stamp
  [[ -f $stamp && $(<"$stamp") == "$2" ]] && return
  echo "dev: setting up $1 (once)" >&2
  rm -f "$stamp"
  set +e; (set -e; "$3") >"$home/$1.log" 2>&1; local status=$?; set -e
  ((status == 0)) || { tail -n 30 "$home/$1.log" >&2; fail "setting up $1 failed; the log is $home/$1.log"; }
  echo "$2" >"$stamp"
}

check_machine() {
  for tool in cc c++ make; do
    command -v $tool >/dev/null || fail "$tool is missing: sudo apt install build-essential"
  done
  has_module ensurepip || fail "Python's venv module is missing: sudo apt install python3-venv"
  [[ -f $(python3 -c "import sysconfig; print(sysconfig.get_path('include'))")/Python.h ]] ||
    fail "Python.h is missing: sudo apt install python3-dev"
}

install_wheels() {
  check_machine
  python3 -c "import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 13))" ||
    fail "the ROS 2 wheels need Python 3.10 to 3.13, not $(python3 -V); or source a ROS 2 installation"
  rm -rf "$venv" "$home/build" "$home/install" "$home/interfaces.stamp"
  python3 -m venv "$venv"
  "$venv/bin/pip" install uv==0.14.0
  "$venv/bin/uv" pip install --python "$venv" --require-hashes -r "$root/requirements/dev.lock"
  # The wheels name the include folders of the machine that built them.
  local includes
  includes=$("$venv/bin/python" -c "import numpy, sysconfig; print(sysconfig.get_path('include'), numpy.get_include(), sep=';')")
  sed -i "s|\"/opt/python[^\"]*\"|\"$includes\"|" "$venv"/share/*/cmake/*generator_pyExport.cmake
}

# Beside a real ROS 2, whose NumPy and OpenCV stay as they are.
install_beside_ros() {
  check_machine
  rm -rf "$venv" "$home/build" "$home/install" "$home/interfaces.stamp"
  python3 -m venv --system-site-packages "$venv"
  local have='^#'
  if has_module cv2; then have='^opencv'; fi
  "$venv/bin/pip" install -r <(grep -v "$have" "$root/requirements/tools.in") \
    "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"
}

build_interfaces() {
  # CMake refuses include folders below the source folder, so it gets one that does not hold .dev.
  local paths=("$home/source")
  mkdir -p "$home/source"
  ln -sfn "$root"/{CMakeLists.txt,package.xml,msg,srv,action,resource,launch,config,robonaut_predict} "$home/source"
  for package in tf2_msgs control_msgs vision_msgs; do
    has_module $package || paths+=("$root/tools/standins/$package")
  done
  colcon --log-base "$home/log" build --paths "${paths[@]}" --build-base "$home/build" \
    --install-base "$home/install" --merge-install --symlink-install --cmake-clean-cache \
    --cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$venv/bin/python3"
}

fetch_weights() { PYTHONPATH=$root python3 -c 'from robonaut_predict.perception.appearance import weights; weights.download()'; }

if [[ ${ROBONAUT_DEV:-} != "$root" ]]; then
  command -v python3 >/dev/null || fail "python3 is missing: sudo apt install python3-dev python3-venv"
  home=$root/.dev/${ROS_DISTRO:-wheels}
  venv=$home/venv
  mkdir -p "$home"
  touch "$root/.dev/COLCON_IGNORE"
  exec 9>"$home/lock"
  flock 9
  if [[ -n ${ROS_DISTRO:-} ]]; then
    step packages "$root $(cksum <"$root/requirements/tools.in")" install_beside_ros
  else
    step packages "$root $(cksum <"$root/requirements/dev.lock")" install_wheels
    export AMENT_PREFIX_PATH=$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH} CMAKE_PREFIX_PATH=$venv
  fi
  export PATH=$venv/bin:$PATH
  step interfaces "$(cd "$root" && { cat CMakeLists.txt package.xml msg/* srv/* action/* resource/* tools/standins/*/*/*
    find launch config -type f -not -name '*.pyc' | sort; } | cksum)" build_interfaces
  export ROBONAUT_WEIGHTS=${ROBONAUT_WEIGHTS:-$root/.dev/weights}
  step weights "$ROBONAUT_WEIGHTS $(cksum <"$root/robonaut_predict/perception/appearance/weights.py")" fetch_weights
  exec 9>&-
  set +u; source "$home/install/local_setup.bash"; set -u
  export ROBONAUT_DEV=$root PYTHONPATH=$root:$PYTHONPATH
fi

# A simulated arm's commands must never reach a real one.
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=${ROBONAUT_DOMAIN_ID:-87}
unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
if [[ ${ROS_DISTRO:-} == humble ]]; then export ROS_LOCALHOST_ONLY=1; fi
