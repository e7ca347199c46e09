//! The plugin in real Bevy apps. The rendering tests need an adapter, and the window test needs a display.

mod assets;
mod editing;
mod export;
mod lifecycle;
#[path = "../../examples/support/offscreen.rs"]
mod offscreen;
mod rendering;
mod support;
mod walking;
mod window;

#[test]
fn page_shows_the_minimal_example() {
    assert!(
        include_str!("../../../../docs/engines/bevy.md").contains(include_str!("../../examples/minimal.rs"))
    );
}
