//! Spreads pointer input over frames.
//!
//! egui evaluates a frame's input at the pointer's last position, and has no drag that starts and ends in one frame.
//! When a frame is slow, it would lose drags and apply clicks to the wrong widget.

use std::collections::VecDeque;

use egui::Event;

#[derive(Debug, Default)]
pub(super) struct InputQueue {
    pending_events: VecDeque<Event>,
}

impl InputQueue {
    /// Queues `new_events`, and returns the oldest events for one frame: either a single press or release of a
    /// pointer button, or everything before the next one.
    pub fn take_frame_events(&mut self, new_events: Vec<Event>) -> Vec<Event> {
        self.pending_events.extend(new_events);
        let button_index =
            self.pending_events.iter().position(|event| matches!(event, Event::PointerButton { .. }));
        let event_count = button_index.map_or(self.pending_events.len(), |index| index.max(1));
        self.pending_events.drain(..event_count).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.pending_events.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use egui::{Modifiers, PointerButton, pos2};

    use super::*;

    #[test]
    fn each_button_event_has_its_own_frame_and_the_order_is_kept() {
        let create_move = |x| Event::PointerMoved(pos2(x, 0.0));
        let create_button = |pressed| Event::PointerButton {
            pos: pos2(0.0, 0.0),
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let expected_frames = [
            vec![create_move(1.0), create_move(2.0)],
            vec![create_button(true)],
            vec![create_move(3.0), Event::Text("a".into())],
            vec![create_button(false)],
            vec![create_button(true)],
            vec![create_move(4.0)],
        ];
        let mut queue = InputQueue::default();
        let mut frames = vec![queue.take_frame_events(expected_frames.concat())];
        while !queue.is_empty() {
            frames.push(queue.take_frame_events(Vec::new()));
        }
        assert_eq!(frames, expected_frames);
        assert_eq!(queue.take_frame_events(Vec::new()), []);
    }
}
