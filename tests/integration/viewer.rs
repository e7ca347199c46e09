//! The real window, on a private Xvfb display, driven by xdotool. `tests/run` installs both.

#[cfg(unix)]
mod layout_editor;

use std::{
    io::{BufRead, BufReader},
    ops::Range,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use image::RgbImage;
use tempfile::TempDir;

use crate::support;

const SCREEN_WIDTH: usize = 720;
const SCREEN_HEIGHT: usize = 400;
const BYTES_PER_PIXEL: usize = 4;
const SMALL_CAVE_ARGUMENTS: &str = "--preset game --set size=[26,14,20] --size 720x400";
/// Pixel ranges inside the sidebar, and inside the viewport.
const SIDEBAR_COLUMNS: Range<usize> = 0..340;
const VIEWPORT_COLUMNS: Range<usize> = 380..SCREEN_WIDTH;
const VIEWPORT_ROWS: Range<usize> = 90..290;
/// Regression thresholds on the green channel, from 0 to 255, for a changed pixel, lit rock and a plan view's background.
const MIN_PIXEL_DIFFERENCE: u8 = 10;
const MIN_LIT_LEVEL: u8 = 30;
const MIN_PLAN_BACKGROUND_LEVEL: u8 = 235;
/// Ends a test that hangs. It is not a performance bound.
const TIMEOUT: Duration = Duration::from_secs(240);
const POLL_INTERVAL: Duration = Duration::from_millis(60);

/// Stands in for `zenity`, which shows the file dialogs when there is no desktop portal. It accepts the suggested file.
const MOCK_ZENITY_SCRIPT: &str = r#"#!/bin/sh
while [ $# -gt 0 ] && [ "$1" != --filename ]; do shift; done
echo "$PWD/$2"
"#;

/// Kills the child process when dropped.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct VirtualDisplay {
    _server: ChildGuard,
    number: u32,
    /// Width and height, in pixels.
    size: [usize; 2],
    /// Holds the framebuffer file, and is the viewer's working directory.
    directory: TempDir,
}

fn wait_for_value<T>(description: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let start_time = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(start_time.elapsed() < TIMEOUT, "timed out waiting for {description}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Whether more than a fifth of the pixels changed, a regression threshold that excludes progressive refinement.
fn has_changed(pixels: &[u8], previous_pixels: &[u8]) -> bool {
    let changed_count =
        pixels.iter().zip(previous_pixels).filter(|(a, b)| a.abs_diff(**b) > MIN_PIXEL_DIFFERENCE).count();
    changed_count > pixels.len() / 5
}

fn count_brighter_than(pixels: &[u8], level: u8) -> usize {
    pixels.iter().filter(|&&pixel| pixel > level).count()
}

fn count_pixels(image: &RgbImage, columns: Range<usize>, predicate: fn([u8; 3]) -> bool) -> usize {
    image
        .enumerate_pixels()
        .filter(|&(x, _, pixel)| columns.contains(&(x as usize)) && predicate(pixel.0))
        .count()
}

impl VirtualDisplay {
    fn new() -> Self {
        Self::with_size([SCREEN_WIDTH, SCREEN_HEIGHT])
    }

    fn with_size(size @ [width, height]: [usize; 2]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let zenity_path = directory.path().join("zenity");
        std::fs::write(&zenity_path, MOCK_ZENITY_SCRIPT).unwrap();
        #[cfg(unix)]
        std::fs::set_permissions(zenity_path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        let arguments =
            format!("-displayfd 1 -nolisten tcp -noreset -nocursor -screen 0 {width}x{height}x24");
        let mut command = Command::new("Xvfb");
        command.args(arguments.split(' ')).arg("-fbdir").arg(directory.path()).stdout(Stdio::piped());
        let mut server = ChildGuard(command.spawn().expect("this test needs Xvfb"));
        let mut line = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { _server: server, number: line.trim().parse().unwrap(), size, directory }
    }

    /// The `speleo` command, with no display in its environment.
    fn create_headless_command(&self, arguments: &str) -> Command {
        let mut command = support::create_command(self.directory.path(), arguments);
        command.env("WINIT_X11_SCALE_FACTOR", "1");
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(name);
        }
        command
    }

    fn create_command(&self, arguments: &str) -> Command {
        let mut command = self.create_headless_command(arguments);
        command.env("DISPLAY", format!(":{}", self.number));
        // The session bus does not exist, so file dialogs fall back to the mock and never reach the user's desktop.
        let directory = self.directory.path();
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", directory.join("bus").display()));
        command.env("PATH", directory);
        command
    }

    fn spawn_viewer(&self, arguments: &str) -> ChildGuard {
        ChildGuard(self.create_command(arguments).spawn().unwrap())
    }

    /// Returns its standard output.
    fn run_xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool")
            .args(arguments.split(' '))
            .env("DISPLAY", format!(":{}", self.number))
            .output();
        String::from_utf8(output.expect("this test needs xdotool").stdout).unwrap().trim().into()
    }

    /// Returns the id of the first window whose title matches the regular expression `title_pattern`.
    fn wait_for_window(&self, viewer: &mut ChildGuard, title_pattern: &str) -> u32 {
        wait_for_value("the window", || {
            assert_eq!(viewer.0.try_wait().unwrap(), None);
            self.run_xdotool(&format!("search --onlyvisible --name {title_pattern}")).parse().ok()
        })
    }

    fn get_title(&self, window: u32) -> String {
        self.run_xdotool(&format!("getwindowname {window}"))
    }

    fn wait_for_file(&self, name: &str) -> Vec<u8> {
        wait_for_value(name, || std::fs::read(self.directory.path().join(name)).ok())
    }

    /// The screen's BGRX pixels, which follow a header in the framebuffer file.
    fn read_framebuffer(&self) -> Vec<u8> {
        let mut file = std::fs::read(self.directory.path().join("Xvfb_screen0")).unwrap();
        file.split_off(file.len() - BYTES_PER_PIXEL * self.size[0] * self.size[1])
    }

    /// The green channel of the viewport.
    fn read_viewport(&self) -> Vec<u8> {
        let pixels = self.read_framebuffer();
        let rows = pixels.chunks(BYTES_PER_PIXEL * self.size[0]);
        rows.skip(VIEWPORT_ROWS.start)
            .take(VIEWPORT_ROWS.len())
            .flat_map(|row| VIEWPORT_COLUMNS.map(|x| row[BYTES_PER_PIXEL * x + 1]))
            .collect()
    }

    /// The viewport, if it differs from `previous_pixels` and more than a third of it is lit.
    fn read_changed_viewport(&self, previous_pixels: &[u8]) -> Option<Vec<u8>> {
        let pixels = self.read_viewport();
        let is_lit = count_brighter_than(&pixels, MIN_LIT_LEVEL) > pixels.len() / 3;
        (is_lit && has_changed(&pixels, previous_pixels)).then_some(pixels)
    }

    /// Sends `WM_DELETE_WINDOW`, as a close button does. xdotool needs a window manager for that, so this writes the
    /// X11 requests itself.
    #[cfg(unix)]
    fn request_close(&self, window: u32) {
        use std::{
            io::{Read, Write},
            os::unix::net::UnixStream,
        };

        const INTERN_ATOM: u8 = 16;
        const SEND_EVENT: u8 = 25;
        const CLIENT_MESSAGE: u8 = 33;

        /// The length of `name` must be a multiple of 4.
        fn intern_atom(socket: &mut UnixStream, name: &str) -> [u8; 4] {
            let length = name.len() as u8;
            socket.write_all(&[INTERN_ATOM, 0, 2 + length / 4, 0, length, 0, 0, 0]).unwrap();
            socket.write_all(name.as_bytes()).unwrap();
            let mut reply = [0; 32];
            socket.read_exact(&mut reply).unwrap();
            reply[8..12].try_into().unwrap()
        }

        let mut socket = UnixStream::connect(format!("/tmp/.X11-unix/X{}", self.number)).unwrap();
        // Connection setup: little-endian, protocol 11.0, no authorisation.
        socket.write_all(&[b'l', 0, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0]).unwrap();
        let mut header = [0; 8];
        socket.read_exact(&mut header).unwrap();
        socket.read_exact(&mut vec![0; 4 * usize::from(u16::from_le_bytes([header[6], header[7]]))]).unwrap();

        let protocols_atom = intern_atom(&mut socket, "WM_PROTOCOLS");
        let delete_atom = intern_atom(&mut socket, "WM_DELETE_WINDOW");
        // 11 words: the opcode and length, the destination, an empty event mask, and an 8-word event.
        let request = [[SEND_EVENT, 0, 11, 0], window.to_le_bytes(), [0; 4]];
        let event = [[CLIENT_MESSAGE, 32, 0, 0], window.to_le_bytes(), protocols_atom, delete_atom];
        socket.write_all([&request[..], &event, &[[0; 4]; 4]].concat().as_flattened()).unwrap();
        // A round trip, so that the server has handled the event before the socket closes.
        intern_atom(&mut socket, "WM_PROTOCOLS");
    }
}

#[test]
fn keyboard_and_mouse_change_the_cave_in_the_real_window() {
    let display = VirtualDisplay::new();
    let mut pixels = display.read_viewport();
    let mut viewer = display.spawn_viewer(SMALL_CAVE_ARGUMENTS);
    let window = display.wait_for_window(&mut viewer, "^Speleo");
    let shrink_and_remap =
        format!("windowsize {window} 1 1 sleep 0.3 windowunmap {window} sleep 0.3 windowmap --sync {window}");
    for (input, expected_title) in [
        (format!("windowfocus --sync {window} mousemove 500 200"), "mixed, heterogeneous rock, seed 1"),
        ("key r".into(), "mixed, heterogeneous rock, seed 2"),
        ("key 2 8".into(), "tunnels, wormhole rock, seed 2"),
        (
            format!(
                "{shrink_and_remap} windowsize --sync {window} 720 380 windowfocus --sync {window} key 4 6"
            ),
            "labyrinth, microporous rock, seed 2",
        ),
    ] {
        display.run_xdotool(&input);
        // The title has a suffix until the image is stable.
        pixels = wait_for_value(expected_title, || {
            display
                .get_title(window)
                .ends_with(expected_title)
                .then(|| display.read_changed_viewport(&pixels))?
        });
    }

    // The drag continues until it is visible, however long a frame takes.
    display.run_xdotool("mousedown 1");
    pixels = wait_for_value("the camera to rotate", || {
        display.run_xdotool("mousemove_relative 3 0");
        display.read_changed_viewport(&pixels)
    });
    display.run_xdotool("mouseup 1 key c c");
    wait_for_value("the plan view", || {
        display
            .read_changed_viewport(&pixels)
            .filter(|pixels| count_brighter_than(pixels, MIN_PLAN_BACKGROUND_LEVEL) > pixels.len() / 5)
    });

    display.run_xdotool("key ctrl+e p");
    assert!(String::from_utf8_lossy(&display.wait_for_file("cave.glb")).contains("labyrinth"));
    assert!(display.wait_for_file("speleo-2-1.png").starts_with(b"\x89PNG"));
    assert_eq!(viewer.0.try_wait().unwrap(), None);
}

#[test]
#[cfg(unix)]
fn closing_the_window_with_unsaved_changes_prompts_and_saves_in_place() {
    let display = VirtualDisplay::new();
    let path = display.directory.path().join("a.toml");
    let text = "# Level one\nkind = \"cavern\"\nseed = 7 # Lucky\n";
    std::fs::write(&path, text).unwrap();
    let mut viewer = display.spawn_viewer("a.toml --size 720x400");
    let window = display.wait_for_window(&mut viewer, "^Speleo:.*7$");
    display.run_xdotool(&format!("windowfocus --sync {window} key r"));
    wait_for_value("the unsaved marker", || {
        (display.get_title(window) == "*Speleo: cavern, seed 8").then_some(())
    });

    let previous_pixels = display.read_viewport();
    display.request_close(window);
    wait_for_value("the dialog", || {
        assert_eq!(viewer.0.try_wait().unwrap(), None);
        has_changed(&display.read_viewport(), &previous_pixels).then_some(())
    });
    // The dialog's "Save changes" button is here in a window of this size.
    let exit_status = wait_for_value("the viewer to exit", || {
        display.run_xdotool("mousemove 210 245 click 1 sleep 0.5");
        viewer.0.try_wait().unwrap()
    });
    assert!(exit_status.success());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text.replace('7', "8"));
}

#[test]
fn screenshot_contains_the_sidebar_and_the_cave() {
    let display = VirtualDisplay::new();
    let mut viewer = display.spawn_viewer(&format!("view {SMALL_CAVE_ARGUMENTS} --screenshot a.png"));
    assert!(wait_for_value("the viewer to exit", || viewer.0.try_wait().unwrap()).success());
    let image = image::open(display.directory.path().join("a.png")).unwrap().into_rgb8();
    assert_eq!(image.dimensions(), (720, 400));
    // Regression ranges. The viewport has 136,000 pixels.
    let accent_count = count_pixels(&image, SIDEBAR_COLUMNS, |[red, _, blue]| red.saturating_sub(blue) > 60);
    let lit_count = count_pixels(&image, VIEWPORT_COLUMNS, |[_, green, _]| green > 40);
    assert!((100..10_000).contains(&accent_count), "{accent_count} accent-coloured pixels");
    assert!(lit_count > 30_000, "{lit_count} lit pixels");
}

#[test]
fn startup_errors_name_the_remedy() {
    let display = VirtualDisplay::new();
    let mut without_adapter = display.create_command(SMALL_CAVE_ARGUMENTS);
    without_adapter.env("WGPU_BACKEND", "noop");
    for (mut command, expected_message) in [
        (display.create_headless_command(""), "xvfb-run"),
        (without_adapter, "mesa-vulkan-drivers"),
        (display.create_headless_command("view --screenshot a.glb"), "must be .png"),
        (display.create_headless_command("--set sede=1"), "the nearest is `seed`"),
    ] {
        let output = command.output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && stderr.contains(expected_message), "{stderr}");
    }
}
