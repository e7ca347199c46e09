//! The winit event loop. It sleeps until there is input or a repaint request.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use egui::ViewportId;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use super::{
    application::{Application, ApplicationFactory},
    input_queue::InputQueue,
    theme::apply_theme,
    window_renderer::{UiGeometry, WindowRenderer},
};
use crate::{Error, Result, formats::Output, render::write_png};

/// Delay before the next frame when the surface had no texture to draw on.
const SURFACE_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A user event with which any thread schedules a frame.
struct RepaintAt(Instant);

struct EventHandler {
    context: egui::Context,
    /// In logical pixels.
    initial_size: [u32; 2],
    screenshot: Option<Output>,
    /// Consumed when the window is created.
    factory: Option<ApplicationFactory>,
    window_state: Option<WindowState>,
    next_frame_time: Option<Instant>,
    exit_result: Result<()>,
}

struct WindowState {
    app: Box<dyn Application>,
    renderer: WindowRenderer,
    input: egui_winit::State,
    input_queue: InputQueue,
    /// The title last sent to the window system.
    title: String,
}

/// Opens a window of `size` logical pixels, and returns when it closes or `screenshot` has been written.
pub(super) fn run_event_loop(
    size: [u32; 2],
    screenshot: Option<Output>,
    factory: ApplicationFactory,
) -> Result<()> {
    let event_loop = EventLoop::<RepaintAt>::with_user_event().build().map_err(Error::no_display)?;
    let context = egui::Context::default();
    apply_theme(&context);
    let proxy = event_loop.create_proxy();
    context.set_request_repaint_callback(move |request| {
        if let Some(time) = Instant::now().checked_add(request.delay) {
            // Sending fails only after the event loop has exited.
            _ = proxy.send_event(RepaintAt(time));
        }
    });
    let mut handler = EventHandler {
        context,
        initial_size: size,
        screenshot,
        factory: Some(factory),
        window_state: None,
        next_frame_time: None,
        exit_result: Ok(()),
    };
    event_loop.run_app(&mut handler).map_err(Error::no_display)?;
    handler.exit_result
}

impl EventHandler {
    fn create_window(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(factory) = self.factory.take() else { return Ok(()) };
        let attributes = Window::default_attributes()
            .with_title("Speleo")
            .with_inner_size(LogicalSize::<u32>::from(self.initial_size));
        let window = Arc::new(event_loop.create_window(attributes).map_err(Error::no_display)?);
        let renderer = WindowRenderer::new(window.clone())?;
        let max_texture_side = renderer.gpu.device.limits().max_texture_dimension_2d as usize;
        let input = egui_winit::State::new(
            self.context.clone(),
            ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(max_texture_side),
        );
        let app = factory(&renderer.gpu, &self.context)?;
        window.request_redraw();
        let input_queue = InputQueue::default();
        self.window_state = Some(WindowState { app, renderer, input, input_queue, title: String::new() });
        Ok(())
    }

    fn run_frame(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(WindowState { app, renderer, input, input_queue, title }) = &mut self.window_state else {
            return Ok(());
        };
        let Some(size) = renderer.surface_size() else { return Ok(()) };

        let mut raw_input = input.take_egui_input(&renderer.window);
        raw_input.events = input_queue.take_frame_events(raw_input.events);
        if !input_queue.is_empty() {
            renderer.window.request_redraw();
        }

        // egui may run more than one layout pass in a frame.
        let mut app_result = Ok(());
        let output = self.context.run_ui(raw_input, |ui| {
            if app_result.is_ok() {
                app_result = app.show_frame(ui);
            }
        });
        input.handle_platform_output(&renderer.window, output.platform_output);
        let geometry = UiGeometry {
            primitives: self.context.tessellate(output.shapes, output.pixels_per_point),
            pixels_per_point: output.pixels_per_point,
        };
        if !renderer.present_frame(geometry, output.textures_delta, app.canvas())? {
            self.context.request_repaint_after(SURFACE_RETRY_INTERVAL);
        }
        app_result?;

        if app.close_guard().is_some_and(|guard| guard.should_close()) {
            event_loop.exit();
        }
        if *title != app.title() {
            *title = app.title();
            renderer.window.set_title(title);
        }
        if let Some(screenshot) = &self.screenshot
            && app.is_stable()
            && !event_loop.exiting()
        {
            let image = renderer.capture_frame(size, app.canvas())?;
            screenshot.write(|file| write_png(&image, file))?.commit()?;
            event_loop.exit();
        }
        Ok(())
    }

    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.exit_result = result;
            self.exit_without_prompt(event_loop);
        }
    }

    fn exit_without_prompt(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(guard) = self.window_state.as_mut().and_then(|state| state.app.close_guard()) {
            guard.handle_fatal_error();
        }
        event_loop.exit();
    }
}

impl WindowState {
    fn handle_close_request(&mut self, event_loop: &ActiveEventLoop) {
        let Some(guard) = self.app.close_guard() else { return event_loop.exit() };
        guard.request_close();
        if guard.should_close() {
            return event_loop.exit();
        }
        // A minimised window draws no frames, so it could not show the prompt.
        self.renderer.window.set_minimized(false);
        self.renderer.window.request_redraw();
    }
}

impl ApplicationHandler<RepaintAt> for EventHandler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let result = self.create_window(event_loop);
        self.exit_on_error(event_loop, result);
    }

    fn user_event(&mut self, _: &ActiveEventLoop, RepaintAt(time): RepaintAt) {
        self.next_frame_time = Some(self.next_frame_time.map_or(time, |scheduled| scheduled.min(time)));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(state) = &mut self.window_state else { return };
        match event {
            WindowEvent::CloseRequested => state.handle_close_request(event_loop),
            WindowEvent::Destroyed => self.exit_without_prompt(event_loop),
            WindowEvent::RedrawRequested => {
                let result = self.run_frame(event_loop);
                self.exit_on_error(event_loop, result);
            }
            _ => {
                if state.input.on_window_event(&state.renderer.window, &event).repaint {
                    state.renderer.window.request_redraw();
                }
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let is_frame_due = self.next_frame_time.take_if(|time| *time <= Instant::now()).is_some();
        if is_frame_due && let Some(state) = &self.window_state {
            state.renderer.window.request_redraw();
        }
        event_loop.set_control_flow(self.next_frame_time.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// The surface must be dropped before the display connection.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.window_state = None;
    }
}
