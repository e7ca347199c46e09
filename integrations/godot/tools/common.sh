# Sourced by `test`, `benchmark` and `screenshot`. It changes to the crate's directory, and sets GODOT if it is unset.

cd "$(dirname "${BASH_SOURCE[0]}")/.."
work_directory=$(tools/get-target-directory)/godot
project_directory=$work_directory/project
mkdir -p "$work_directory"

if [[ -z ${GODOT:-} ]]; then
  GODOT=$work_directory/engine/godot
  [[ -x $GODOT ]] || tools/install-godot "$work_directory/engine"
fi
if ! type xvfb-run xauth &>/dev/null; then
  apt-get -qq update && apt-get -qq install --yes --no-install-recommends xvfb xauth
fi

# Godot's settings, caches and `user://` stay out of the home directory.
export XDG_CONFIG_HOME=$work_directory/config XDG_DATA_HOME=$work_directory/data XDG_CACHE_HOME=$work_directory/cache
export GODOT_SILENCE_ROOT_WARNING=1

# Creates the project of the tests, with the addon. The arguments are options of `build-addon`.
create_project() {
  rm -rf "$project_directory"
  mkdir -p "$project_directory/reference"
  cp doc/SpeleoCave.xml ../../docs/parameters.md "$project_directory/reference"
  cp -r tests/project/. "$project_directory"
  ./build-addon "$@" "$project_directory"
  # Godot 4.6 crashes at the end of an import in which it first finds an extension, so the extension is listed already.
  mkdir "$project_directory/.godot"
  echo res://addons/speleo/speleo.gdextension >"$project_directory/.godot/extension_list.cfg"
  run_headless --import --quiet
}

# Runs a command for at most `timeout_seconds`. It fails if the command does, or if Godot reports a leak or a script error.
run_checked() {
  timeout "${timeout_seconds:-600}" "$@" 2>&1 | tee "$work_directory/last.log"
  ! grep -qE 'leaked|still in use|SCRIPT ERROR|SHADER ERROR|panicked' "$work_directory/last.log"
}

run_headless() {
  run_checked "$GODOT" --no-header --headless --path "$project_directory" "$@"
}

run_windowed() {
  run_checked xvfb-run --auto-servernum --server-args '-screen 0 1920x1080x24' \
    "$GODOT" --no-header --audio-driver Dummy --path "$project_directory" "$@"
}
